//! A comparison in the terminal, and as a page with plots.

use std::path::{Path, PathBuf};

use minijinja::context;

use super::{Conclusion, Difference, Divergence, Trajectory, UlpClass, experiments};
use crate::error::Result;
use crate::report::chart::{BLUE, Bar, Body, Chart};
use crate::report::html;
use crate::terminal::{BAD, BOLD, DIM, GOOD, PLAIN, Text};
use crate::{files, words};

const BAR_COLUMNS: usize = 40;

impl UlpClass {
    fn label(&self) -> String {
        match self.to {
            Some(to) if to == self.from => to.to_string(),
            Some(to) => format!("{} to {to}", self.from),
            None => format!("over {}", self.from - 1),
        }
    }
}

impl Difference {
    fn sentence(&self) -> String {
        let step = self.step.map(|step| format!("after step {step}, ")).unwrap_or_default();
        format!("{step}at {}: A has {} and B has {}.", self.place, self.values[0], self.values[1])
    }
}

impl Divergence {
    fn conclusion(&self) -> String {
        let causes: Vec<_> = self.causes.iter().map(|&cause| experiments::name(cause)).collect();
        match self.verdict {
            Conclusion::Identical => "The two are bit-identical, and right.".to_owned(),
            Conclusion::Bug => "This is a bug, not rounding.".to_owned(),
            Conclusion::Rounding if causes.is_empty() => "This is rounding, not a bug: both sides are within the tolerance. No experiment isolated the cause.".to_owned(),
            Conclusion::Rounding => format!("This is rounding, not a bug. The cause: {}.", words::listed(&causes)),
        }
    }

    /// The paragraphs under the conclusion, each with its label.
    fn reasons(&self) -> Vec<(String, String)> {
        let explain = |&cause| {
            (
                words::sentence(experiments::name(cause)).trim_end_matches('.').to_owned(),
                experiments::explanation(cause).to_owned(),
            )
        };
        let mut reasons: Vec<_> = self.causes.iter().map(explain).collect();
        for (letter, side) in ["A", "B"].iter().zip(&self.sides) {
            reasons.extend(side.fault.clone().map(|fault| (format!("{letter} is wrong"), fault)));
            for cause in &side.causes {
                reasons.push(("Likely cause".to_owned(), cause.cause.clone()));
                reasons.extend(cause.hint.clone().map(|hint| ("Hint".to_owned(), hint)));
            }
        }
        reasons
    }

    /// What is tested, what was changed, and what came of it.
    fn experiment_rows(&self) -> Vec<[String; 3]> {
        let outcome = |identical| if identical { "bit-identical" } else { "they differ" };
        self.experiments
            .iter()
            .map(|made| {
                [experiments::name(made.tests), &made.change, outcome(made.identical)].map(str::to_owned)
            })
            .collect()
    }

    pub fn text(&self) -> Text {
        let mut text = Text::default();
        text.line(BOLD, &format!("{}: {}", self.lab, self.input));
        for (letter, side) in ["A", "B"].iter().zip(&self.sides) {
            text.paragraph(
                letter,
                &side
                    .device
                    .as_ref()
                    .map_or(side.label.clone(), |device| format!("{}, on the {device}", side.label)),
            );
        }
        if let Some(difference) = &self.first_difference {
            text.paragraph("First difference", &difference.sentence()).blank();
            let most = difference.ulps.iter().map(|class| class.count).max().unwrap_or(1).max(1);
            let row = |class: &UlpClass| {
                vec![
                    (PLAIN, class.label()),
                    (PLAIN, class.count.to_string()),
                    (DIM, "#".repeat((class.count * BAR_COLUMNS).div_ceil(most))),
                ]
            };
            text.table(&["ULPs apart", "values", ""], &difference.ulps.iter().map(row).collect::<Vec<_>>());
        }
        self.trajectory.iter().for_each(|trajectory| trajectory_table(text.blank(), trajectory));
        if !self.experiments.is_empty() {
            let rows: Vec<_> = self
                .experiment_rows()
                .into_iter()
                .map(|[tests, change, outcome]| vec![(PLAIN, tests), (BOLD, outcome), (PLAIN, change)])
                .collect();
            text.blank().table(&["experiment", "result", "with"], &rows);
        }
        text.blank().line(if self.verdict == Conclusion::Bug { BAD } else { GOOD }, &self.conclusion());
        self.reasons().iter().for_each(|(label, reason)| _ = text.paragraph(label, reason));
        text
    }

    fn charts(&self) -> Vec<Chart> {
        let histogram = self.first_difference.iter().map(|difference| {
            let bar = |class: &UlpClass| Bar {
                label: class.label(),
                value: class.count as f64,
                text: words::counted(class.count, "value", "values"),
                colour: BLUE,
            };
            let when = difference.step.map(|step| format!(", after step {step}")).unwrap_or_default();
            let subtitle = format!(
                "{} against {}{when}. A ULP is the gap between neighbouring numbers.",
                self.sides[0].label, self.sides[1].label
            );
            let title = format!("{}: how many ULPs apart the values are", self.lab);
            Chart {
                name: format!("{}-ulps", self.lab),
                title,
                subtitle,
                body: Body::Bars(difference.ulps.iter().map(bar).collect()),
            }
        });
        let over_time = self.trajectory.iter().flat_map(|trajectory| {
            let drift = trajectory.has_drifts().then(|| trajectory.drift_chart(&self.lab));
            std::iter::once(trajectory.error_chart(&self.lab)).chain(drift)
        });
        over_time.chain(histogram).collect()
    }

    /// Writes the JSON, the plots and the page, and returns the page's path.
    pub fn write(&self, folder: &Path) -> Result<PathBuf> {
        files::write_json(&folder.join("diverge.json"), self)?;
        let draw = |chart: &Chart| {
            chart.svg().and_then(|svg| {
                files::write(&folder.join(format!("diverge-{}.svg", chart.name)), &svg).map(|()| svg)
            })
        };
        let svgs: Vec<String> = self.charts().iter().map(draw).collect::<Result<_>>()?;
        let values = context! {
            divergence => self,
            machine => self.machine.to_string(),
            conclusion => self.conclusion(),
            reasons => self.reasons(),
            difference => self.first_difference.as_ref().map(Difference::sentence),
            experiments => self.experiment_rows(),
            svgs,
        };
        let page = folder.join("diverge.html");
        files::write(&page, html::render(include_str!("diverge.html"), values)?).map(|()| page)
    }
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
