//! Gives attempts the times that a worksheet or the instructor's own list has for them.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use crate::attempt::{self, Attempt, FileTime, TrackWork};
use crate::download_format::DownloadFormat;
use crate::evidence::Hold;
use crate::lists::StudentLists;
use crate::moment::Moment;
use crate::student::{Directory, Student};

/// The most by which a local time differs from UTC.
const ZONES_MILLISECONDS: i64 = 14 * 3_600_000;
const TERM_MILLISECONDS: i64 = 180 * 86_400_000;

/// What a list says of one student.
struct Listed<'a> {
    /// Oldest first.
    times: Vec<&'a str>,
    is_worksheet: bool,
    /// When the worksheet was saved.
    saved: Option<FileTime>,
    files_have_own_dates: bool,
}

impl Listed<'_> {
    /// `Greater` if a worksheet's `time` is that of a hand-in after `attempt` was downloaded, and `Less` if the
    /// worksheet is too old to know of `attempt`.
    fn against_download(&self, time: &str, attempt: &Attempt) -> Option<Ordering> {
        let (dated, saved) = (attempt.file_time?, self.saved?.milliseconds);
        let stated = Moment::parse(time)?.milliseconds();
        let known_until = if self.files_have_own_dates { stated } else { saved };
        // A time that lay in the future when the worksheet was saved is on some other clock.
        if is_well_after(stated, dated.milliseconds) && stated < saved + ZONES_MILLISECONDS {
            Some(Ordering::Greater)
        } else {
            (dated.in_zip && is_well_after(dated.milliseconds, known_until)).then_some(Ordering::Less)
        }
    }
}

/// Whether one moment, in milliseconds, is after another by more than time zones explain, and yet within a term.
fn is_well_after(later: i64, earlier: i64) -> bool {
    (ZONES_MILLISECONDS..TERM_MILLISECONDS).contains(&(later - earlier))
}

/// Moodle dates every file of its zip with the moment of the download. A site may be set up to keep their own dates.
fn files_have_own_dates(students: &[Student]) -> bool {
    let mut spans = BTreeMap::new();
    for attempt in students.iter().flat_map(|student| &student.attempts) {
        if let Some(FileTime { milliseconds: time, in_zip: true }) = attempt.file_time {
            let (first, last) = spans.entry((&attempt.source, attempt.download)).or_insert((time, time));
            (*first, *last) = (time.min(*first), time.max(*last));
        }
    }
    spans.len() == 1 && spans.values().all(|&(first, last)| is_well_after(last, first))
}

/// `record` holds the time that each attempt has been given before, which shows a list or a download to be out of date.
pub fn apply(
    students: &mut [Student],
    lists: &StudentLists,
    worksheet_saved: Option<FileTime>,
    record: &mut BTreeMap<String, String>,
    notices: &mut Vec<String>,
) {
    let directory = Directory::new(&*students);
    let mut own_times = vec![Vec::new(); students.len()];
    for entry in lists.times.iter().flatten() {
        match directory.only(&entry.ids) {
            Some(student) => own_times[student].push(entry.value.as_str()),
            None => notices.push(format!(
                "Line {} of the list of times is about `{}`, who is no one student.",
                entry.line, entry.ids[0]
            )),
        }
    }
    // A group's time may be listed for just one member.
    let mut of_groups = BTreeMap::<String, Vec<&str>>::new();
    for (student, times) in students.iter().zip(&own_times).filter(|(student, _)| !student.group.is_empty()) {
        of_groups.entry(student.group.clone()).or_default().extend(times);
    }
    let participants = lists
        .worksheet
        .iter()
        .filter(|_| worksheet_saved.is_some())
        .flat_map(|worksheet| &worksheet.participants);
    let participants: BTreeMap<_, _> =
        participants.map(|participant| (&participant.id, participant)).collect();
    let mut given = BTreeMap::new();
    let files_have_own_dates = files_have_own_dates(students);
    for (student, own) in students.iter_mut().zip(own_times) {
        let mut times = of_groups.get(&student.group).cloned().unwrap_or(own);
        times.sort_by_key(|time| Moment::parse(time).map(Moment::to_minute));
        times.dedup();
        let participant =
            student.platform_ids.get(&DownloadFormat::Moodle).and_then(|id| participants.get(id));
        let listed =
            match participant.filter(|participant| times.is_empty() && participant.has_submitted.is_some()) {
                Some(participant) => Some(Listed {
                    times: participant.submitted_at.as_deref().into_iter().collect(),
                    is_worksheet: true,
                    saved: worksheet_saved,
                    files_have_own_dates,
                }),
                None => lists.times.is_some().then_some(Listed {
                    times,
                    is_worksheet: false,
                    saved: None,
                    files_have_own_dates,
                }),
            };
        if let Some(listed) = listed {
            for attempt in &mut student.attempts {
                attempt.submitted = record.get(&attempt.key).cloned().or(attempt.submitted.take());
            }
            sort_attempts(student);
            given.extend(time_attempts(student, &listed, record));
            sort_attempts(student);
        }
        inherit_from_unreadable(student);
    }
    record.extend(given);
}

/// Times may show that downloads were read out of their order.
fn sort_attempts(student: &mut Student) {
    student.attempts = attempt::in_order(&student.attempts).into_iter().cloned().collect();
}

fn is_unreadable(attempt: &Attempt) -> bool {
    attempt.work.values().any(|work| matches!(work, TrackWork::Unread { is_ambiguous: false, .. }))
}

/// Returns the times to record.
fn time_attempts(
    student: &mut Student,
    listed: &Listed,
    record: &BTreeMap<String, String>,
) -> Vec<(String, String)> {
    // The worksheet knows nothing of work that came by another way.
    let is_listed =
        |attempt: &&mut Attempt| !listed.is_worksheet || attempt.owner.platform == DownloadFormat::Moodle;
    let mut attempts: Vec<_> = student.attempts.iter_mut().filter(is_listed).collect();
    let mut times: Vec<_> =
        attempts.iter().map(|attempt| record.get(&attempt.key).map(String::as_str)).collect();
    let source = if listed.is_worksheet { "worksheet" } else { "list of times" };
    match (listed.times.last(), times.len().checked_sub(1)) {
        (Some(_), _) if !listed.is_worksheet && listed.times.len() == times.len() => {
            times = listed.times.iter().copied().map(Some).collect()
        }
        (Some(&time), Some(last)) => {
            let is_of_an_earlier =
                (0..last).any(|earlier| times[earlier] == Some(time) && !is_unreadable(attempts[earlier]));
            let against_record = times[last]
                .filter(|_| listed.is_worksheet)
                .and_then(|known| Moment::parse(time)?.partial_cmp(&Moment::parse(known)?));
            let against_download = listed.against_download(time, attempts[last]);
            match against_record.max(against_download.filter(|order| order.is_gt())) {
                Some(Ordering::Greater) => student.holds.push(Hold::for_person(
                    "Moodle's worksheet shows that the submission has changed since it was downloaded. Download it again, and grade it.",
                )),
                Some(Ordering::Less) => {}
                _ if is_of_an_earlier || times[last].is_none() && against_download == Some(Ordering::Less) => {}
                _ => times[last] = Some(time),
            }
        }
        _ => {}
    }
    let mut given = Vec::new();
    for (attempt, time) in attempts.iter_mut().zip(times) {
        let why = match time {
            Some(time) if Moment::parse(time).is_some() => {
                attempt.submitted = Some(time.to_owned());
                given.push((attempt.key.clone(), time.to_owned()));
                continue;
            }
            Some(time) => format!(
                "The worksheet's time, `{time}`, cannot be read. List the times in figures, and pass --times."
            ),
            None if attempt.submitted.is_some() => continue,
            None if attempt.owner.platform == DownloadFormat::Canvas && !attempt.marked_late => continue,
            None => format!(
                "The {source} has no time for this attempt. Pass a newer one, or waive lateness with `parlab class set`."
            ),
        };
        student.unknown_times.insert(attempt.key.clone(), why);
    }
    given
}

/// A folder that follows work which could not be opened is that work, unpacked by the instructor, and is as late.
fn inherit_from_unreadable(student: &mut Student) {
    for next in 1..student.attempts.len() {
        let (earlier, later) = student.attempts.split_at_mut(next);
        let (original, copy) = (&earlier[next - 1], &mut later[0]);
        if is_unreadable(original)
            && copy.owner.platform == DownloadFormat::Folders
            && copy.submitted.is_none()
        {
            copy.submitted.clone_from(&original.submitted);
            copy.marked_late = original.marked_late;
            match student.unknown_times.get(&original.key).cloned() {
                Some(why) => student.unknown_times.insert(copy.key.clone(), why),
                None => student.unknown_times.remove(&copy.key),
            };
        }
    }
}
