//! A lab's self-test in the terminal.

use parlab_base::format::{self, figure};
use parlab_base::terminal::{BAD, BOLD, GOOD, PLAIN, Text, WARN};
use parlab_report::selftest::{SelfTest, SolutionKind, SolutionResult, WorstError};

fn size(extreme: &WorstError) -> String {
    extreme.times_over_limit.map_or_else(
        || format!("off by {}", format::trimmed(extreme.error)),
        |times| format!("{} times the limit", figure(times)),
    )
}

pub fn text(result: &SelfTest) -> Text {
    let mut text = Text::default();
    let row = |entry: &SolutionResult| {
        let mark = match &entry.problem {
            None => (GOOD, "ok"),
            Some(_) if !entry.verdict.is_judged() => (WARN, "not run"),
            Some(_) => (BAD, "FAILED"),
        };
        let cells = [
            format!("{:?}", entry.role).to_lowercase(),
            entry.track.to_string(),
            entry.solution.clone(),
            entry.verdict.words().to_owned(),
            entry.diagnosis.as_ref().map(ToString::to_string).unwrap_or_default(),
            entry.extreme.as_ref().map(size).unwrap_or_default(),
        ];
        std::iter::once((mark.0, mark.1.to_owned())).chain(cells.map(|cell| (PLAIN, cell))).collect()
    };
    text.table(
        &["", "role", "track", "solution", "verdict", "diagnosis", "worst error"],
        &result.solutions.iter().map(row).collect::<Vec<_>>(),
    );

    let count =
        |role| result.solutions.iter().filter(|entry| entry.role == role && entry.problem.is_none()).count();
    let rungs = format::counted(count(SolutionKind::Rung), "rung", "rungs");
    let variants = format::counted(count(SolutionKind::Variant), "variant", "variants");
    let mistakes = format::counted(count(SolutionKind::Mistake), "mistake fails", "mistakes fail");
    let seeds = format::counted(result.seeds as usize, "seed", "seeds");
    let summary =
        format!("{}: {rungs} and {variants} pass, and {mistakes} as stated, on {seeds}.", result.lab);
    text.blank().line(BOLD, &summary);
    for entry in &result.solutions {
        if let Some(problem) = &entry.problem {
            text.paragraph(&format!("{} {}", entry.solution, entry.track), problem);
        }
    }
    for fault in &result.faults {
        text.paragraph("Fault of the lab", fault);
    }
    if !result.untried.is_empty() {
        let inputs = result.untried.join("; ");
        text.paragraph("Not tried", &format!("The baseline is too slow to be set beside its oracle for {inputs}. With `--seeds 2` or more, it is."));
    }
    let place = |extreme: &WorstError| {
        format!("{}, by {} in case {}, seed {}.", size(extreme), extreme.solution, extreme.case, extreme.seed)
    };
    text.paragraph(
        "Worst honest error",
        &result.worst_honest.as_ref().map_or("none; every honest answer is exact.".to_owned(), place),
    );
    if let Some(mildest) = &result.mildest_mistake {
        text.paragraph("Mildest mistake", &place(mildest));
    }
    if let Some(margin) = result.margin {
        text.paragraph("Margin", &format!("{} times.", figure(margin)));
    }
    if let Some(proposal) = &result.proposal {
        text.paragraph("Tolerance", &proposal.message);
    }
    text.blank();
    text
}
