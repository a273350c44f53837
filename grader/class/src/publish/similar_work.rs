//! Flags work that is much like a classmate's, or like one of the lab's own solutions.

use std::collections::BTreeMap;

use parlab_base::error::Result;
use parlab_lab::{Language, Submission};

use crate::assignment::Assignment;
use crate::marks::{Flag, FlagKind, Marks};
use crate::similarity::{self, Fingerprints};
use crate::store::ClassStore;

pub fn flag_similar_work(marks: &mut Marks, store: &ClassStore, assignment: &Assignment) -> Result<()> {
    let lab = &assignment.lab;
    let limit = assignment.course.similar_share();
    for (column, &track) in marks.tracks.iter().enumerate() {
        let mut given = BTreeMap::new();
        for language in Language::of_track(track) {
            let stub = lab.stub(language)?;
            given.insert(language, Fingerprints::given(stub.sources(lab, track).map(|(_, text)| text)));
        }
        let prints = |submission: &Submission| {
            Fingerprints::of(
                submission.sources(lab, track).map(|(_, text)| text),
                &given[&submission.language(track)],
            )
        };
        // Of rungs that are as near, the last is named. Those of the ladder come last.
        let mut rungs = lab.rungs(track)?;
        rungs.sort_by_key(|rung| rung.language(track) == lab.own_language(track));
        let rungs: Vec<_> = rungs.iter().map(|rung| (rung.label().to_owned(), prints(rung))).collect();
        // The members of a group share one piece, and so are not each other's copies.
        let mut groups = BTreeMap::<(String, String), Vec<usize>>::new();
        for (number, row) in marks.students.iter().enumerate() {
            if let Some(work) = &row.tracks[column].work {
                groups.entry((row.tracks[column].attempt.clone(), work.clone())).or_default().push(number);
            }
        }
        let mut groups = Vec::from_iter(groups);
        groups.sort_by_key(|(_, members)| members[0]);
        let pieces: Vec<_> = groups
            .iter()
            .map(|((_, work), _)| store.work(work).as_ref().map(prints).unwrap_or_default())
            .collect();
        let members: Vec<_> = groups.into_iter().map(|(_, members)| members).collect();
        for ((piece, nearest), own) in pieces.iter().zip(similarity::nearest(&pieces)).zip(&members) {
            let flag = |kind, other: &str, label: String, share: f64| {
                let text = format!("{:.0}% like {label}", 100.0 * share);
                (share >= limit && share > 0.0).then(|| Flag {
                    kind,
                    other: Some(other.to_owned()),
                    share: Some(share),
                    text,
                })
            };
            let rung = rungs
                .iter()
                .map(|(name, rung)| (name, piece.overlap(rung)))
                .max_by(|a, b| a.1.total_cmp(&b.1));
            let like_rung = rung.and_then(|(name, share)| {
                flag(FlagKind::LikeRung, name, format!("the lab's solution {name}"), share)
            });
            let like_classmate = nearest.and_then(|(other, share)| {
                let other = &marks.students[members[other][0]];
                flag(FlagKind::LikeClassmate, &other.student.id, other.label(), share)
            });
            for &member in own {
                marks.students[member].tracks[column]
                    .flags
                    .extend(like_rung.iter().chain(&like_classmate).cloned());
            }
        }
    }
    Ok(())
}
