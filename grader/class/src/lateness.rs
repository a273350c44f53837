//! Whether a student was late, and what that costs. Times come from the platform, never from a clock or a file's date.

use chrono::{DateTime, FixedOffset};
use serde::Serialize;

use crate::course_file::Course;
use crate::moment::Moment;

const DAY_SECONDS: f64 = 86_400.0;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Lateness {
    pub late: bool,
    /// `None` if on time, or if the platform gives only a mark.
    pub late_seconds: Option<i64>,
    /// The days that were begun after the deadline and its grace.
    pub late_days: u32,
    pub penalty_percent: f64,
}

/// What a platform says of one student's hand-in.
#[derive(Debug, Clone, Copy, Default)]
pub struct Receipt<'a> {
    /// Each id by which the course file may know the student.
    pub ids: &'a [&'a str],
    pub submitted: Option<&'a str>,
    pub marked_late: bool,
    /// The student's own deadline on the platform, where that is later than the class's.
    pub extension: Option<DateTime<FixedOffset>>,
}

pub fn of_receipt(receipt: &Receipt, course: &Course) -> Lateness {
    let exception = course.exception(receipt.ids);
    let usual = exception.due.or(course.due).map(|due| due.0);
    let due = usual.map(|usual| receipt.extension.map_or(usual, |extension| extension.max(usual)));
    let seconds = due
        .zip(receipt.submitted.and_then(Moment::parse))
        .map(|(due, submitted)| submitted.since(due).num_seconds());
    let beyond_grace = seconds.map(|seconds| seconds as f64 - 60.0 * course.late.grace_minutes.0);
    // A platform's mark knows nothing of an extension that is given here.
    let marked = receipt.marked_late && exception.due.is_none() && receipt.extension.is_none();
    let days = beyond_grace.map_or(u32::from(marked), |seconds| (seconds / DAY_SECONDS).ceil() as u32);
    if exception.on_time || days == 0 {
        return Lateness::default();
    }
    Lateness {
        late: true,
        late_seconds: seconds,
        late_days: days,
        penalty_percent: course.late.penalty_percent(days),
    }
}

impl Lateness {
    /// `late by 3 h, less 10%`; `None` if on time.
    pub fn description(&self) -> Option<String> {
        let by = match self.late_seconds.map(|seconds| (seconds + 59) / 60) {
            _ if !self.late => return None,
            None => String::new(),
            Some(minutes @ ..120) => format!(" by {minutes} min"),
            Some(minutes @ ..2880) => format!(" by {} h", minutes / 60),
            Some(minutes) => format!(" by {} days {} h", minutes / 1440, minutes % 1440 / 60),
        };
        let penalty = (self.penalty_percent > 0.0).then(|| format!(", less {}%", self.penalty_percent));
        Some(format!("late{by}{}", penalty.unwrap_or_default()))
    }
}
