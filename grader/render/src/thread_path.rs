//! The path of one thread through a kernel, as text.

use parlab_base::format;
use parlab_base::terminal::{BAD, BOLD, DIM, PLAIN, Text};
use parlab_cuda::{Finding, LineStep, ThreadAction, ThreadEvent, ThreadPath};

use crate::finding::write_finding;

/// Of a long path, this many steps are shown from each end.
const SHOWN_STEPS: usize = 100;
const MAX_CODE_CHARS: usize = 120;

/// With as many coordinates as `extent` uses.
pub fn coordinates([x, y, z]: [u32; 3], extent: [u32; 3]) -> String {
    match (extent, y, z) {
        ([_, 1, 1], 0, 0) => x.to_string(),
        ([_, _, 1], _, 0) => format!("{x},{y}"),
        _ => format!("{x},{y},{z}"),
    }
}

/// Such as "32 x 8".
pub fn extent(sizes: [u32; 3]) -> String {
    let used = sizes.iter().rposition(|&size| size != 1).unwrap_or(0);
    sizes[..=used].iter().map(u32::to_string).collect::<Vec<_>>().join(" x ")
}

fn describe(ThreadEvent { action, place, value, fault }: &ThreadEvent) -> String {
    let value = value.as_deref().unwrap_or("a value that nothing has set");
    match (action, fault) {
        (ThreadAction::Barrier, _) => "waits at the barrier".to_owned(),
        (ThreadAction::Load, None) => format!("loads {place} = {value}"),
        (ThreadAction::Store, None) => format!("stores {place} = {value}"),
        (ThreadAction::Atomic, None) => format!("changes {place} atomically"),
        (ThreadAction::Load, Some(fault)) => format!("loads {place}, {fault}"),
        (_, Some(fault)) => format!("stores to {place}, {fault}"),
    }
}

/// `read` gives the text of a file. Unless it is to be `whole`, the middle of a long path is left out.
pub fn render(path: &ThreadPath, findings: &[Finding], whole: bool, read: &dyn Fn(&str) -> String) -> Text {
    let mut text = Text::default();
    let is_shown = |index: usize| whole || index < SHOWN_STEPS || index + SHOWN_STEPS >= path.steps.len();
    let place = |step: &LineStep| format!("{}:{}", step.file, step.line);
    let width = path.steps.iter().map(|step| place(step).chars().count()).max().unwrap_or(0);
    let mut last = 0;
    for (_, step) in path.steps.iter().enumerate().filter(|&(index, _)| is_shown(index)) {
        if step.number > last + 1 {
            let how = if whole { "" } else { "; --all shows them" };
            text.line(
                BOLD,
                &format!("... {} steps are left out{how}", format::grouped(step.number - last - 1)),
            );
        }
        last = step.number;
        let source = read(&step.file);
        let code = source.lines().nth((step.line as usize).wrapping_sub(1)).unwrap_or_default();
        text.push(DIM, &format!("{:>width$} | ", place(step)))
            .line(PLAIN, &String::from_iter(code.chars().take(MAX_CODE_CHARS)));
        for event in &step.events {
            let is_amiss = event.fault.is_some()
                || event.value.is_none() && matches!(event.action, ThreadAction::Load | ThreadAction::Store);
            text.push(DIM, &format!("{:width$} |         -> ", ""))
                .line(if is_amiss { BAD } else { BOLD }, &describe(event));
        }
    }
    text.blank();
    findings.iter().for_each(|finding| write_finding(&mut text, finding, false, read));
    text
}
