//! What a student's deadline is, where the course file's own entry for them does not settle it.

use std::collections::BTreeMap;

use parlab_base::format;

use crate::course_file::{Course, Exception};
use crate::download_format::DownloadFormat;
use crate::lateness::{self, Receipt};
use crate::moment::Moment;
use crate::names::squashed;
use crate::student::{self, Directory, Student};

/// For each student, the keys under `[students]` that mean them or their group; and the keys that mean nobody.
pub fn exception_keys<'a>(students: &[Student], course: &'a Course) -> (Vec<Vec<&'a str>>, Vec<&'a str>) {
    let directory = Directory::new(students);
    let mut keys = vec![Vec::new(); students.len()];
    let mut unknown = Vec::new();
    for key in course.students.keys().map(String::as_str) {
        let is_member = |place: &usize| {
            !students[*place].group.is_empty() && squashed(&students[*place].group) == squashed(key)
        };
        let members: Vec<_> = (0..students.len()).filter(is_member).collect();
        match directory.only(&[key]) {
            Some(student) => keys[student].insert(0, key),
            None if members.is_empty() => unknown.push(key),
            None => members.into_iter().for_each(|member| keys[member].push(key)),
        }
    }
    (keys, unknown)
}

fn exceptions(students: &[Student], course: &Course) -> Vec<Exception> {
    exception_keys(students, course).0.iter().map(|keys| course.exception(keys)).collect()
}

/// A group hands in once, so it has the latest extension that any member has.
pub fn share_extensions(students: &mut [Student], course: &Course) {
    let Some(due) = course.due else { return };
    let mut latest = BTreeMap::new();
    for (student, exception) in students.iter().zip(exceptions(students, course)) {
        let on_platform = student.extension.map(|own| own.in_zone_of(due.0));
        let group = latest.entry(student.group.clone()).or_insert(None);
        *group = exception.due.map(|own| own.0).max(on_platform).max(*group);
    }
    for student in students.iter_mut().filter(|student| !student.group.is_empty()) {
        student.extension = latest[&student.group].map(Moment::Zoned);
    }
}

/// Where Canvas marks late work, work without that mark met the student's deadline there, whatever `due` says.
pub fn doubt_canvas_times(students: &mut [Student], course: &Course) {
    if !students.iter().flat_map(|student| &student.attempts).any(|attempt| attempt.marked_late) {
        return;
    }
    for (exception, student) in exceptions(students, course).into_iter().zip(students) {
        let has_own_deadline = exception.due.is_some() || student.extension.is_some();
        for attempt in student.attempts.iter().filter(|_| !has_own_deadline) {
            let receipt = Receipt { submitted: attempt.submitted.as_deref(), ..Receipt::default() };
            if attempt.owner.platform == DownloadFormat::Canvas
                && !attempt.marked_late
                && lateness::of_receipt(&receipt, course).late
            {
                let why = "Canvas has this work as on time, and its time is after the course file's `due`. Correct that, \
                           or give the student's own deadline under [students].";
                student.unknown_times.insert(attempt.key.clone(), why.to_owned());
            }
        }
    }
}

/// A notice on work that a penalty would apply to, if anything told its time.
pub fn untimed(students: &[Student], course: &Course) -> Option<String> {
    let is_untimed = |(student, exception): &(&Student, Exception)| {
        let has_extension = exception.due.is_some() || student.extension.is_some();
        student.attempts.last().is_some_and(|last| {
            let is_told =
                last.owner.platform == DownloadFormat::Canvas && !(last.marked_late && has_extension);
            last.submitted.is_none() && !is_told && !student.unknown_times.contains_key(&last.key)
        })
    };
    let untimed: Vec<_> = students
        .iter()
        .zip(exceptions(students, course))
        .filter(is_untimed)
        .map(|(student, _)| student)
        .collect();
    let opening = format!(
        "No time is known for the work of {}, so it counts as on time. To charge for lateness, pass --times or Moodle's worksheet",
        format::counted(untimed.len(), "student", "students")
    );
    student::list_in_sentence(&opening, untimed.into_iter().filter(|_| course.charges_for_lateness()))
}
