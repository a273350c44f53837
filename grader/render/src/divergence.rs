//! A comparison in the terminal, and as a page with plots.

use std::path::{Path, PathBuf};

use minijinja::context;
use parlab_base::error::Result;
use parlab_base::terminal::{BAD, BOLD, DIM, GOOD, PLAIN, Text};
use parlab_base::{files, format};
use parlab_reference::Cause;
use parlab_report::divergence::{Difference, Divergence, DivergenceVerdict, UlpClass};
use parlab_report::trajectory::Trajectory;

use crate::canvas::BLUE;
use crate::chart::{Bar, Body, Chart};
use crate::{html, trajectory};

const BAR_COLUMNS: usize = 40;

fn label(class: &UlpClass) -> String {
    match class.to {
        Some(to) if to == class.from => to.to_string(),
        Some(to) => format!("{} to {to}", class.from),
        None => format!("over {}", class.from - 1),
    }
}

fn sentence(difference: &Difference) -> String {
    let step = difference.step.map(|step| format!("after step {step}, ")).unwrap_or_default();
    format!(
        "{step}at {}: A has {} and B has {}.",
        difference.place, difference.values[0], difference.values[1]
    )
}

fn conclusion(divergence: &Divergence) -> String {
    let causes: Vec<_> = divergence.causes.iter().map(|&cause| cause_name(cause)).collect();
    match divergence.verdict {
        DivergenceVerdict::Identical => "The two are bit-identical, and right.".to_owned(),
        DivergenceVerdict::Bug => "This is a bug, not rounding.".to_owned(),
        DivergenceVerdict::Rounding if causes.is_empty() => "This is rounding, not a bug: both sides are within the tolerance. No experiment isolated the cause.".to_owned(),
        DivergenceVerdict::Rounding => format!("This is rounding, not a bug. The cause: {}.", format::listed(&causes)),
    }
}

/// The paragraphs under the conclusion, each with its label.
fn reasons(divergence: &Divergence) -> Vec<(String, String)> {
    let explain = |&cause| {
        (format::sentence(cause_name(cause)).trim_end_matches('.').to_owned(), explanation(cause).to_owned())
    };
    let mut reasons: Vec<_> = divergence.causes.iter().map(explain).collect();
    for (letter, side) in ["A", "B"].iter().zip(&divergence.sides) {
        reasons.extend(side.fault.clone().map(|fault| (format!("{letter} is wrong"), fault)));
        for cause in &side.causes {
            reasons.push(("Likely cause".to_owned(), cause.cause.clone()));
            reasons.extend(cause.hint.clone().map(|hint| ("Hint".to_owned(), hint)));
        }
    }
    reasons
}

/// What is tested, what was changed, and what came of it.
fn experiment_rows(divergence: &Divergence) -> Vec<[String; 3]> {
    let outcome = |identical| if identical { "bit-identical" } else { "they differ" };
    divergence
        .experiments
        .iter()
        .map(|made| [cause_name(made.tests), &made.change, outcome(made.identical)].map(str::to_owned))
        .collect()
}

pub fn text(divergence: &Divergence) -> Text {
    let mut text = Text::default();
    text.line(BOLD, &format!("{}: {}", divergence.lab, divergence.input));
    for (letter, side) in ["A", "B"].iter().zip(&divergence.sides) {
        text.paragraph(
            letter,
            &side
                .device
                .as_ref()
                .map_or(side.label.clone(), |device| format!("{}, on the {device}", side.label)),
        );
    }
    if let Some(difference) = &divergence.first_difference {
        text.paragraph("First difference", &sentence(difference)).blank();
        let most = difference.ulps.iter().map(|class| class.count).max().unwrap_or(1).max(1);
        let row = |class: &UlpClass| {
            vec![
                (PLAIN, label(class)),
                (PLAIN, class.count.to_string()),
                (DIM, "#".repeat((class.count * BAR_COLUMNS).div_ceil(most))),
            ]
        };
        text.table(&["ULPs apart", "values", ""], &difference.ulps.iter().map(row).collect::<Vec<_>>());
    }
    divergence.trajectory.iter().for_each(|trajectory| trajectory_table(text.blank(), trajectory));
    if !divergence.experiments.is_empty() {
        let rows: Vec<_> = experiment_rows(divergence)
            .into_iter()
            .map(|[tests, change, outcome]| vec![(PLAIN, tests), (BOLD, outcome), (PLAIN, change)])
            .collect();
        text.blank().table(&["experiment", "result", "with"], &rows);
    }
    text.blank()
        .line(if divergence.verdict == DivergenceVerdict::Bug { BAD } else { GOOD }, &conclusion(divergence));
    reasons(divergence).iter().for_each(|(label, reason)| _ = text.paragraph(label, reason));
    text
}

fn charts(divergence: &Divergence) -> Vec<Chart> {
    let histogram = divergence.first_difference.iter().map(|difference| {
        let bar = |class: &UlpClass| Bar {
            label: label(class),
            value: class.count as f64,
            text: format::counted(class.count, "value", "values"),
            colour: BLUE,
        };
        let when = difference.step.map(|step| format!(", after step {step}")).unwrap_or_default();
        let subtitle = format!(
            "{} against {}{when}. A ULP is the gap between neighbouring numbers.",
            divergence.sides[0].label, divergence.sides[1].label
        );
        let title = format!("{}: how many ULPs apart the values are", divergence.lab);
        Chart {
            name: format!("{}-ulps", divergence.lab),
            title,
            subtitle,
            body: Body::Bars(difference.ulps.iter().map(bar).collect()),
        }
    });
    let over_time = divergence.trajectory.iter().flat_map(|trajectory| {
        let drift = trajectory.has_drifts().then(|| trajectory::drift_chart(trajectory, &divergence.lab));
        std::iter::once(trajectory::error_chart(trajectory, &divergence.lab)).chain(drift)
    });
    over_time.chain(histogram).collect()
}

/// Writes the JSON, the plots and the page, and returns the page's path.
pub fn write(divergence: &Divergence, folder: &Path) -> Result<PathBuf> {
    files::write_json(&folder.join("diverge.json"), divergence)?;
    let draw = |chart: &Chart| {
        files::write(&folder.join(format!("diverge-{}.svg", chart.name)), chart.svg()?)?;
        chart.html()
    };
    let svgs: Vec<String> = charts(divergence).iter().map(draw).collect::<Result<_>>()?;
    let values = context! {
        divergence => divergence,
        machine => divergence.machine.to_string(),
        conclusion => conclusion(divergence, ),
        reasons => reasons(divergence, ),
        difference => divergence.first_difference.as_ref().map(sentence),
        experiments => experiment_rows(divergence, ),
        svgs,
    };
    let page = folder.join("diverge.html");
    files::write(&page, html::render(include_str!("diverge.html"), values)?).map(|()| page)
}

fn trajectory_table(text: &mut Text, trajectory: &Trajectory) {
    let mut columns = Vec::new();
    columns.extend(
        ["A", "B"]
            .iter()
            .zip(&trajectory.paths)
            .map(|(letter, path)| (format!("error of {letter}"), &path.errors)),
    );
    columns
        .extend(trajectory.bands.iter().map(|band| (format!("honest {} up to", band.precision), &band.high)));
    for (letter, path) in ["A", "B"].iter().zip(&trajectory.paths) {
        columns.extend(path.drifts.iter().map(|(name, drift)| (format!("{name} {letter}"), drift)));
    }
    let cell = |value: Option<&Option<f64>>| {
        (PLAIN, value.copied().flatten().map_or("NaN".to_owned(), |value| format!("{value:.1e}")))
    };
    let row = |(at, step): (usize, &usize)| {
        std::iter::once((PLAIN, step.to_string()))
            .chain(columns.iter().map(|(_, curve)| cell(curve.get(at))))
            .collect()
    };
    let headings: Vec<&str> =
        std::iter::once("step").chain(columns.iter().map(|(heading, _)| heading.as_str())).collect();
    text.table(&headings, &trajectory.steps.iter().enumerate().map(row).collect::<Vec<_>>());
    let drifts = if trajectory.has_drifts() { " The other columns are relative drifts." } else { "" };
    text.line(DIM, &format!("Error is the {}.{drifts}", trajectory.measure));
}
fn cause_name(cause: Cause) -> &'static str {
    match cause {
        Cause::Precision => "precision",
        Cause::FusedMultiplyAdd => "fused multiply-add",
        Cause::SquareRoot => "the square root",
        Cause::OrderOfSummation => "order of summation",
        Cause::OrderOfProducts => "order of products",
    }
}

fn explanation(cause: Cause) -> &'static str {
    match cause {
        Cause::Precision => "f32 keeps about 7 digits, and f64 about 16.",
        Cause::FusedMultiplyAdd => {
            "One side rounds a * b + c once, and the other twice. A CUDA compiler fuses wherever it can; on the CPU, the kit's builds do only where the code says `mul_add` or `fma`."
        }
        Cause::SquareRoot => {
            "The sides work the root and its cube out differently, as when one uses an approximate `rsqrt`. A plain `sqrt` is correctly rounded everywhere, and never differs."
        }
        Cause::OrderOfSummation => {
            "The sides add the same terms in different orders, and floating-point addition is not associative."
        }
        Cause::OrderOfProducts => {
            "The sides group or fuse the products within a term differently, and floating-point multiplication is not associative."
        }
    }
}
