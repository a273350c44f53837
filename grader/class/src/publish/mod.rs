//! Writes all that people read and import, from the store alone.

mod feedback;
mod gradebooks;
mod overview;
mod review;
mod similar_work;
mod speed_chart;
mod summary;

use parlab_base::error::Result;
use parlab_base::{files, terminal};

use crate::assignment::Assignment;
use crate::index::ClassIndex;
use crate::lists::StudentLists;
use crate::marks::{MarkingScheme, Marks};
use crate::store::ClassStore;

pub use summary::summary;

pub(crate) fn publish(
    store: &ClassStore,
    mut index: ClassIndex,
    assignment: &Assignment,
    lists: &StudentLists,
) -> Result<Marks> {
    terminal::progress("writing the marks and pages");
    index.notices.extend(lists.fill_in_students(&mut index.students));
    let Assignment { lab, course, seed, .. } = assignment;
    let tracks = course.tracks_to_grade(lab, index.track);
    let points = tracks.into_iter().map(|track| (track, assignment.points(track))).collect();
    let scheme = MarkingScheme { course, points, seed: *seed };
    let mut marks = Marks::compute(index, &scheme, |path| store.result(path))?;
    similar_work::flag(&mut marks, store, assignment)?;
    gradebooks::write(&mut marks, &store.root, assignment, lists)?;
    marks.students.iter().try_for_each(|row| feedback::write(store, assignment, &marks, row))?;
    files::write(&store.root.join("class.html"), overview::page(assignment, &marks)?)?;
    files::write(&store.root.join("review.html"), review::page(assignment, &marks)?)?;
    files::write_json(&store.root.join("class.json"), &marks)?;
    Ok(marks)
}
