//! A student's page: the ordinary report without hidden cases, flags or the course's seed.

use minijinja::context;
use parlab_base::error::Result;
use parlab_base::format;
use parlab_report::{LabReport, Report, Score};

use super::speed_chart::speed_charts;
use super::templates;
use crate::assignment::Assignment;
use crate::marks::{Marks, StudentMarks, TrackMarks};
use crate::store::ClassStore;
use crate::student::MissingWork;

/// The cause of a machine's fault may name the instructor's files.
const NOT_JUDGED: &str =
    "This could not be graded on the course's machine. That is no fault of yours, and no points are lost.";

pub fn page(
    store: &ClassStore,
    assignment: &Assignment,
    marks: &Marks,
    row: &StudentMarks,
) -> Result<String> {
    let mut tracks = Vec::new();
    let mut machine = None;
    let mut svgs = Vec::new();
    for TrackMarks { track, verdict, diagnosis, message, score, result: path, work, .. } in &row.tracks {
        let result = path.as_ref().map(|path| store.result(path)).transpose()?.flatten();
        let mut report = match result.filter(|_| verdict.is_judged()) {
            Some(result) => {
                for chart in speed_charts(&result.report, &result.machine) {
                    svgs.push(chart.html()?);
                }
                machine = Some(result.machine.clone());
                result.into_public()
            }
            None if work.is_some() => MissingWork::new(*verdict, NOT_JUDGED).report(*track),
            None => MissingWork { diagnosis: diagnosis.clone(), ..MissingWork::new(*verdict, message) }
                .report(*track),
        };
        report.score = Some(score.clone());
        tracks.push(report);
    }
    let score = Score::sum(tracks.iter().map(|track| &track.score));
    let counted: Vec<_> = row
        .attempts
        .iter()
        .filter(|attempt| attempt.counts)
        .map(|attempt| attempt.number.to_string())
        .collect();
    let values = context! {
        student => row.label(),
        row,
        out_of => marks.out_of,
        attempt => (row.attempts.len() > 1).then(|| format::listed(&counted)),
        left_out => marks.left_out.iter().map(ToString::to_string).collect::<Vec<_>>(),
        pseudonym => row.tracks.iter().any(|track| track.speed.is_some()).then_some(&row.pseudonym),
        graded_on => machine.as_ref().map(ToString::to_string),
    };
    let labs = vec![LabReport { score: score.clone(), ..assignment.lab_report(tracks) }];
    let parlab = env!("CARGO_PKG_VERSION").to_owned();
    let machine = machine.unwrap_or_default();
    let report = Report { format: Report::FORMAT, parlab, machine, labs, score, ..Report::default() };
    templates::render(
        include_str!("feedback.html"),
        context! { ..values, ..parlab_render::report::page::values(&report, &[svgs]) },
    )
}
