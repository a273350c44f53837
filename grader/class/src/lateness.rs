//! Whether a student was late, and what that costs. Times come from the platform, never from a clock or a file's date.

use chrono::{DateTime, FixedOffset, NaiveDateTime};
use serde::Serialize;

use crate::course_file::{Course, parse_zoned_time};
use crate::student::Student;

const DAY_SECONDS: f64 = 86_400.0;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Lateness {
    pub late: bool,
    /// `None` if on time, or if the platform gives only a mark.
    pub late_seconds: Option<i64>,
    pub penalty_percent: f64,
}

/// Blackboard's times have no offset, and are read in the deadline's.
fn seconds_after(due: DateTime<FixedOffset>, submitted: &str) -> Option<i64> {
    let local = || {
        NaiveDateTime::parse_from_str(submitted, "%Y-%m-%d-%H-%M-%S")
            .ok()
            .map(|time| time - due.naive_local())
    };
    Some(parse_zoned_time(submitted).map(|time| time - due).or_else(local)?.num_seconds())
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

pub fn of(student: &Student, course: &Course) -> Lateness {
    let submitted = student.submitted.as_deref();
    let receipt =
        Receipt { ids: &[&student.id], submitted, marked_late: student.marked_late, extension: None };
    of_receipt(&receipt, course)
}

pub fn of_receipt(receipt: &Receipt, course: &Course) -> Lateness {
    let exception = receipt.ids.iter().find_map(|id| course.students.get(*id)).cloned().unwrap_or_default();
    let usual = exception.due.or(course.due).map(|due| due.0);
    let due = usual.map(|usual| receipt.extension.map_or(usual, |extension| extension.max(usual)));
    let seconds = due.zip(receipt.submitted).and_then(|(due, submitted)| seconds_after(due, submitted));
    let beyond_grace = seconds.map(|seconds| seconds as f64 - 60.0 * course.late.grace_minutes.0);
    // A platform's mark knows nothing of an extension that is given here.
    let marked = receipt.marked_late && exception.due.is_none();
    let days = beyond_grace.map_or(f64::from(u8::from(marked)), |seconds| (seconds / DAY_SECONDS).ceil());
    if exception.on_time || days <= 0.0 {
        return Lateness::default();
    }
    let most = course.late.most_percent.map_or(100.0, |percent| percent.0);
    Lateness {
        late: true,
        late_seconds: seconds,
        penalty_percent: (days * course.late.percent_per_day.0).min(most),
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
            Some(minutes) => format!(" by {} days", minutes / 1440),
        };
        let penalty = (self.penalty_percent > 0.0).then(|| format!(", less {}%", self.penalty_percent));
        Some(format!("late{by}{}", penalty.unwrap_or_default()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_platforms_time_is_compared_in_the_right_zone() {
        let due = parse_zoned_time("2030-01-31T23:59:00-05:00").unwrap();
        for submitted in [
            "2030-01-31 21:00:00.123456 -08:00",
            "2030-02-01 05:00:00.5 Z",
            "2030-02-01 05:00:00 UTC",
            "2030-02-01-00-00-00",
        ] {
            assert_eq!(seconds_after(due, submitted), Some(60), "{submitted}");
        }
        assert_eq!(parse_zoned_time("2030-01-31T23:59:00"), None);
    }
}
