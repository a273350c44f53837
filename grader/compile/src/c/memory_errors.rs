//! The address and undefined-behaviour sanitizers' reports, in a student's words.

use parlab_base::lines::SourceLine;
use parlab_cuda::FindingKind;
use parlab_report::Diagnosis;

use super::reports::{Reading, Report};
use super::source;

/// The memory that a report is about.
struct Subject {
    variable: Option<String>,
    /// Such as "`row`", or "the memory allocated on line 3".
    words: String,
    bytes: Option<u64>,
}

fn stack_after<'a>(report: &'a Report, words: &str) -> Option<&'a SourceLine> {
    report.stacks.iter().find(|stack| stack.heading.contains(words))?.place.as_ref()
}

/// The variable that the statement on `place` gives its value to.
fn assigned_on(report: &Report, place: &SourceLine) -> Option<String> {
    let code = report.code(place);
    let line = code.lines().nth((place.line as usize).checked_sub(1)?)?;
    let before_call = line.get(..place.column as usize).filter(|part| part.contains('=')).unwrap_or(line);
    let name = source::operand_before(before_call.rsplit_once('=')?.0).trim_start_matches('*');
    (!name.is_empty()).then(|| name.to_owned())
}

fn subject(report: &Report) -> Subject {
    let region = report.text.split_once("-byte region [");
    let bytes = region.and_then(|(before, _)| before.rsplit(' ').next()?.parse().ok());
    let allocated = stack_after(report, "allocated by");
    let on_stack = || report.text.lines().find(|line| line.contains("<== Memory access"))?.split('\'').nth(1);
    let named = || on_stack().or(report.between("global variable '", "'")).map(str::to_owned);
    let variable = region.and_then(|(_, after)| report.parameter_at(after.split(',').next()?));
    let variable = variable.or_else(named).or_else(|| assigned_on(report, allocated?));
    let words = match (&variable, allocated) {
        (Some(name), _) => format!("`{name}`"),
        (None, Some(place)) => format!("the memory allocated on line {}", place.line),
        (None, None) => "a local array".to_owned(),
    };
    Subject { variable, words, bytes }
}

/// Where an access lies, as in "4 bytes past the end of".
fn beyond(report: &Report) -> String {
    let told = report.between(" is located ", "\n").unwrap_or_default();
    let distance = told.split(' ').next().and_then(|bytes| bytes.parse::<u64>().ok());
    let is_before = ["to the left", "bytes before"].iter().any(|words| told.contains(words))
        || report.text.contains("underflows this variable");
    match (distance, is_before) {
        (Some(0), false) => "just past the end of".to_owned(),
        (Some(_), false) if told.contains("inside of") => "across the end of".to_owned(),
        (Some(bytes), false) => format!("{bytes} bytes past the end of"),
        (Some(bytes), true) => {
            format!("{} before the start of", parlab_base::format::counted(bytes as usize, "byte", "bytes"))
        }
        (None, false) => "past the end of".to_owned(),
        (None, true) => "before the start of".to_owned(),
    }
}

pub fn read<'a>(report: &'a Report) -> Option<Reading<'a>> {
    use {Diagnosis as D, FindingKind as K};
    let title = report.text.lines().next()?;
    let is = |words: &str| title.contains(words);
    let verb = if report.text.contains("WRITE of size") || report.text.contains("by a WRITE") {
        "writes"
    } else {
        "reads"
    };
    let Subject { variable, words, bytes } = subject(report);
    let (freed, allocated) = (stack_after(report, "freed by"), stack_after(report, "allocated by"));
    let on = |place: Option<&SourceLine>| {
        place.map(|place| format!(" on line {}", place.line)).unwrap_or_default()
    };
    let place = report.stacks.first()?.place.as_ref();
    let (kind, diagnosis, message) = match () {
        _ if is("buffer-overflow") || is("buffer-underflow") => {
            let size = bytes.map(|bytes| format!(", which has {bytes} bytes")).unwrap_or_default();
            let made = allocated
                .filter(|_| variable.is_some())
                .map(|place| format!(" and is allocated on line {}", place.line));
            (
                K::OutOfBounds,
                D::IndexOutOfRange,
                format!("this line {verb} {} {words}{size}{}", beyond(report), made.unwrap_or_default()),
            )
        }
        _ if is("use-after-free") && place.is_none() => {
            (K::InvalidCall, D::UseAfterFree, format!("this line frees {words}, which belongs to the grader"))
        }
        _ if is("use-after-free") => (
            K::UseAfterFree,
            D::UseAfterFree,
            format!("this line {verb} {words}, which was freed{}", on(freed)),
        ),
        _ if is("use-after-") => {
            (K::UseAfterFree, D::UseAfterFree, format!("this line {verb} {words} after its block has ended"))
        }
        _ if is("double-free") => (
            K::DoubleFree,
            D::UseAfterFree,
            format!("{words} is freed a second time; it was first freed{}", on(freed)),
        ),
        _ if is("attempting free") => (
            K::InvalidCall,
            D::NeverAllocated,
            "this line frees a pointer that no allocation returned".to_owned(),
        ),
        _ if is("dealloc-mismatch") => (
            K::InvalidCall,
            D::NeverAllocated,
            format!(
                "{words} is given back in the wrong way: `malloc` goes with `free`, `new` with `delete`, and `new[]` with `delete[]`"
            ),
        ),
        _ if is("param-overlap") => (
            K::UndefinedBehaviour,
            D::UndefinedBehaviour,
            "the two ends of this copy overlap; use `memmove`".to_owned(),
        ),
        _ if is("negative-size") => (
            K::OutOfBounds,
            D::IndexOutOfRange,
            "the size on this line is negative, or has wrapped round".to_owned(),
        ),
        // The others may come from the sanitizer itself, unless a line of the solution is on the stack.
        _ if place.is_none() => return None,
        _ if is("stack-overflow") => {
            (K::StackOverflow, D::StackOverflow, "the stack ran out on this line".to_owned())
        }
        _ if is("SEGV") && report.text.contains("zero page") => {
            (K::HostCrash, D::SegmentationFault, format!("this line {verb} through a null pointer"))
        }
        _ if is("SEGV") || is("BUS") => {
            (K::HostCrash, D::SegmentationFault, format!("this line {verb} memory that is not its own"))
        }
        _ if is("ABRT") => (K::HostCrash, D::Abort, "the process aborted on this line".to_owned()),
        _ => return None,
    };
    let other = freed.or(allocated).filter(|_| place.is_some());
    Some(Reading { kind, diagnosis, variable, message, place: place.or(freed), other })
}

pub fn read_undefined<'a>(report: &'a Report) -> Option<Reading<'a>> {
    let message = report.text.lines().next()?.replace('\'', "`");
    let (kind, diagnosis) = match &message {
        what if what.contains("overflow") => (FindingKind::UndefinedBehaviour, Diagnosis::IntegerOverflow),
        what if what.contains("out of bounds") => (FindingKind::OutOfBounds, Diagnosis::IndexOutOfRange),
        what if what.contains("null pointer") => (FindingKind::HostCrash, Diagnosis::SegmentationFault),
        _ => (FindingKind::UndefinedBehaviour, Diagnosis::UndefinedBehaviour),
    };
    Some(Reading {
        kind,
        diagnosis,
        variable: None,
        message,
        place: report.stacks.first()?.place.as_ref(),
        other: None,
    })
}
