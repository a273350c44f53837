//! One student's mark for the term: late days, the labs that are dropped, and the weighted mean.

use parlab_base::format::{self, hundredths};
use serde::Serialize;

use super::join::Rows;
use crate::course_file::LatePolicy;
use crate::evidence::{Basis, Hold, Mark};
use crate::marks::{self, StudentMarks};
use crate::student::Student;

/// A lab that lies this many points in 100 below the mean of those before it is a fall.
const FALL_PERCENT: f64 = 25.0;

#[derive(Debug, Clone, Serialize)]
pub struct TermLab {
    /// Its results folder's name.
    pub name: String,
    pub lab: String,
    pub weight: f64,
    pub out_of: f64,
    #[serde(skip)]
    pub late: LatePolicy,
}

#[derive(Debug, Clone, Serialize)]
pub struct TermRules {
    /// The days that each student may be late in all, for nothing.
    pub late_days: u32,
    pub drop_lowest: usize,
    pub out_of: f64,
    /// A student with less than this share of the total is behind.
    pub behind_percent: f64,
}

#[derive(Debug, Serialize)]
pub struct TermRow {
    #[serde(flatten, serialize_with = "marks::details")]
    pub student: Student,
    #[serde(flatten, serialize_with = "marks::with_reasons")]
    pub mark: Mark,
    pub late_days_left: u32,
    pub labs: Vec<LabMark>,
    /// The signs that they are falling behind.
    pub behind: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct LabMark {
    /// On the lab's own scale, with the late days that were spent on it.
    pub mark: Mark,
    pub percent: Option<f64>,
    pub late_days: u32,
    pub late_days_spent: u32,
    pub penalty_percent: f64,
    pub dropped: bool,
    pub excused: bool,
    pub handed_in: bool,
}

/// `left` late days may be spent on it.
fn lab_mark(lab: &TermLab, rows: &[&StudentMarks], left: u32) -> LabMark {
    let name = &lab.name;
    let unknown = |why: String| LabMark {
        mark: Mark::sum([Basis::Unknown(&Hold::for_person(why))]),
        percent: None,
        late_days: 0,
        late_days_spent: 0,
        penalty_percent: 0.0,
        dropped: false,
        excused: false,
        handed_in: false,
    };
    let row = match rows {
        [row] => row,
        [] => {
            return unknown(format!(
                "They are not in {name}, which does not prove that they handed nothing in. Rescore it with a --roster that has them."
            ));
        }
        _ => {
            return unknown(format!(
                "They are in {name} twice, as {}. Correct its roster.",
                format::listed(&rows.iter().map(|row| &row.student.id).collect::<Vec<_>>())
            ));
        }
    };
    let days = row.lateness.late_days;
    let after = |spent: u32| row.with_penalty(lab.late.penalty_percent(days - spent));
    // No day is spent where it would gain nothing.
    let spent = Some(days.min(left)).filter(|&spent| after(spent).value() > after(0).value()).unwrap_or(0);
    let in_lab = |hold: &Hold| Hold { reason: format!("{name}: {}", hold.reason), ..hold.clone() };
    let holds: Vec<_> = row.mark.holds().iter().map(in_lab).collect();
    let mark = if holds.is_empty() { after(spent) } else { Mark::sum(holds.iter().map(Basis::Unknown)) };
    LabMark {
        percent: mark.value().map(|mark| if lab.out_of > 0.0 { 100.0 * mark / lab.out_of } else { 0.0 }),
        mark,
        late_days: days,
        late_days_spent: spent,
        penalty_percent: if row.total.before_lateness.is_some() {
            lab.late.penalty_percent(days - spent)
        } else {
            0.0
        },
        dropped: false,
        excused: row.mark.is_excused(),
        handed_in: !row.attempts.is_empty(),
    }
}

/// Each lab's mark, with the late days spent in the labs' order on those that count.
fn spend(rows: &Rows, labs: &[TermLab], days: u32, dropped: &[usize]) -> Vec<LabMark> {
    let mut left = days;
    let mark = |(place, (lab, rows)): (usize, (&TermLab, &Vec<&StudentMarks>))| {
        let is_dropped = dropped.contains(&place);
        let mark = lab_mark(lab, rows, if is_dropped || lab.weight == 0.0 { 0 } else { left });
        left -= mark.late_days_spent;
        LabMark { dropped: is_dropped, ..mark }
    };
    labs.iter().zip(rows).enumerate().map(mark).collect()
}

/// The labs that count, lowest first. Of two that are as low, the heavier comes first.
fn counting(marks: &[LabMark], labs: &[TermLab]) -> Vec<usize> {
    let percent = |lab: usize| marks[lab].percent.unwrap_or_default();
    let mut order: Vec<_> = (0..labs.len())
        .filter(|&lab| labs[lab].weight > 0.0 && !marks[lab].excused && !marks[lab].dropped)
        .collect();
    order.sort_by(|&a, &b| percent(a).total_cmp(&percent(b)).then(labs[b].weight.total_cmp(&labs[a].weight)));
    order
}

fn weighted_mean(marks: &[LabMark], labs: &[TermLab], out_of: f64) -> Mark {
    let kept = counting(marks, labs);
    let weight: f64 = kept.iter().map(|&lab| labs[lab].weight).sum();
    let share = |&lab: &usize| {
        Basis::Given(marks[lab].percent.unwrap_or_default() / 100.0 * labs[lab].weight / weight * out_of)
    };
    let mean = if kept.is_empty() { Mark::excused() } else { Mark::sum(kept.iter().map(share)) };
    mean.held_by(marks.iter().flat_map(|lab| lab.mark.holds()).cloned())
}

impl TermRow {
    pub fn new(student: Student, rows: &Rows, labs: &[TermLab], rules: &TermRules) -> Self {
        let in_order = spend(rows, labs, rules.late_days, &[]);
        let each_first: Vec<_> =
            labs.iter().zip(rows).map(|(lab, rows)| lab_mark(lab, rows, rules.late_days)).collect();
        // Which labs are lowest depends on where the days go, so the student gets the better of both views.
        let [one, other] = [in_order, each_first].map(|view| {
            let order = counting(&view, labs);
            let is_known = view.iter().all(|lab| !lab.mark.is_held());
            let count = if is_known { rules.drop_lowest.min(order.len().saturating_sub(1)) } else { 0 };
            let marks = spend(rows, labs, rules.late_days, &order[..count]);
            (weighted_mean(&marks, labs, rules.out_of), marks)
        });
        let (mark, mut marks) = if other.0.value() > one.0.value() { other } else { one };
        let late_days_left = rules.late_days - marks.iter().map(|lab| lab.late_days_spent).sum::<u32>();
        let behind = signs(&mark, &marks, labs, rules);
        marks.iter_mut().for_each(|lab| lab.percent = lab.percent.map(hundredths));
        Self { student, mark, late_days_left, labs: marks, behind }
    }
}

fn signs(mark: &Mark, marks: &[LabMark], labs: &[TermLab], rules: &TermRules) -> Vec<String> {
    let low = mark
        .value()
        .map(|mark| 100.0 * mark / rules.out_of)
        .filter(|&percent| percent < rules.behind_percent);
    let named = |wanted: fn(&LabMark) -> bool| {
        let names: Vec<_> =
            labs.iter().zip(marks).filter(|(_, mark)| wanted(mark)).map(|(lab, _)| &lab.name).collect();
        (!names.is_empty()).then(|| format::listed(&names))
    };
    let fall = || {
        let (last, earlier) = marks.split_last()?;
        let earlier: Vec<_> = earlier.iter().filter_map(|lab| lab.percent).collect();
        let mean = earlier.iter().sum::<f64>() / earlier.len() as f64;
        let percent = last.percent.filter(|&percent| last.handed_in && percent <= mean - FALL_PERCENT)?;
        Some(format!("{percent:.0}% in {}, after a mean of {mean:.0}%", labs.last()?.name))
    };
    [
        low.map(|percent| format!("{}% so far", percent.floor())),
        named(|lab| !lab.handed_in && lab.percent == Some(0.0))
            .map(|names| format!("nothing handed in for {names}")),
        fall(),
        named(|lab| {
            !lab.dropped
                && lab.penalty_percent > 0.0
                && lab.late_days > lab.late_days_spent
                && lab.percent > Some(0.0)
        })
        .filter(|_| rules.late_days > 0)
        .map(|names| format!("out of late days for {names}")),
    ]
    .into_iter()
    .flatten()
    .collect()
}
