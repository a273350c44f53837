//! A broadcast: one rank knows a message and its length, and afterwards every rank does.

mod diagnose;
mod examine;
mod generate;
mod problem;

use std::borrow::Cow;

use super::layout::{RANKS, REPEATS, RankLayout, on_rank};
use super::{Distributed, Fact, ParameterView, Probe, Traffic};
use crate::figure::{Figure, GridCell};
use crate::formats::text::{counted, grouped};
use crate::{
    Access, BadInput, BuiltIn, Element, Exported, Imported, Judgement, Kind, Observation, Precision, Problem,
    Settings, Signature, Tally, Tolerance, Value, Values, WorkUnit, parallel,
};
use generate::{PIECE_BYTES, inputs, message, number, random};
use problem::{Instance, JUNK, PADDING, RankBuffer};

/// MPI counts in an `i32`.
const MAX_BYTES: usize = 1 << 30;
const SHOWN_BYTES: usize = 10;
/// A rank cannot come by a message of this many random bytes without receiving most of them.
const UNGUESSABLE_BYTES: usize = 16;

/// The lab.
#[derive(Debug)]
pub struct Broadcast;

fn read_layout(recipe: &Settings) -> Result<(usize, RankLayout), BadInput> {
    let layout = RankLayout::read(recipe)?;
    Ok((recipe.count("root", Some(0), 0..=layout.ranks - 1)?, layout))
}

fn read_recipe(recipe: &Settings) -> Result<(usize, usize, RankLayout), BadInput> {
    recipe.allow(&["bytes", "root", RANKS, REPEATS])?;
    let (root, layout) = read_layout(recipe)?;
    Ok((recipe.count("bytes", None, 0..=MAX_BYTES)?, root, layout))
}

impl Problem for Broadcast {
    fn signature(&self) -> Signature {
        let bytes = Kind::Array { element: Element::U8, lanes: 1, access: Access::InOut };
        Signature::new("broadcast", &[("buffer", bytes), ("length", bytes), ("root", Kind::Count)])
            .with_length("capacity", "buffer")
    }

    fn validate(&self, recipe: &Settings) -> Result<(), BadInput> {
        read_recipe(recipe).map(drop)
    }

    fn generate(&self, recipe: &Settings, _: Precision, seed: u64) -> Result<Values, BadInput> {
        let (length, root, layout) = read_recipe(recipe)?;
        Ok(random(length, root, layout, seed))
    }

    fn import(&self, file: &[u8], options: &Settings, _: Precision) -> Result<Imported, BadInput> {
        options.allow(&["root", RANKS, REPEATS])?;
        let (root, layout) = read_layout(options)?;
        if file.len() > MAX_BYTES {
            return Err(BadInput::new("a message may be up to 1 GiB; split this file"));
        }
        // The file that is written is the copy on the rank furthest round from the root.
        let export = move |outputs: &Values, _: &str| {
            let RankBuffer { buffer, length } =
                RankBuffer::on(outputs, (root + layout.ranks - 1) % layout.ranks);
            Ok(Exported { bytes: buffer[..length.min(buffer.len())].to_vec(), summary: Vec::new() })
        };
        let inputs = inputs([file, &[PADDING]].concat(), file.len(), root, layout);
        Ok(Imported { inputs, extensions: &[], export: Box::new(export) })
    }

    fn describe(&self, inputs: &Values) -> String {
        let Instance { message, root, .. } = Instance::of(inputs);
        let bytes = counted(message.len(), "byte", "bytes");
        format!("{bytes} from root {root} {}", RankLayout::of(inputs).describe())
    }

    fn place(&self, inputs: &Values, array: &str, index: usize) -> String {
        let (name, rank) = array.split_once('@').unwrap_or((array, "0"));
        let beyond =
            if index >= Instance::of(inputs).message.len() { ", past the message's end" } else { "" };
        match name {
            "length" => format!("the length on rank {rank}"),
            _ => format!("byte {} on rank {rank}{beyond}", grouped(index as u64)),
        }
    }

    fn unit(&self) -> WorkUnit {
        WorkUnit { size: "bytes".to_owned(), work: "bytes".to_owned() }
    }

    fn size(&self, inputs: &Values) -> f64 {
        Instance::of(inputs).message.len() as f64
    }

    fn work(&self, inputs: &Values) -> f64 {
        self.size(inputs)
    }

    fn distributed(&self) -> Option<&dyn Distributed> {
        Some(self)
    }
}

impl BuiltIn for Broadcast {
    fn baseline_source(&self) -> &str {
        include_str!("baseline.rs")
    }

    fn judge(&self, inputs: &Values, outputs: &Values, _: &Tolerance, _: u64) -> Judgement {
        let problem = Instance::of(inputs);
        if (0..problem.ranks).any(|rank| RankBuffer::on(outputs, rank).buffer.len() != problem.room) {
            return Judgement::default();
        }
        let on_one = |rank: usize| {
            let held = RankBuffer::on(outputs, rank);
            let wanted = problem.message.len();
            let compare = |tally: &mut Tally, array: &str, index: usize, expected: usize, got: usize| {
                tally.add(expected.abs_diff(got) as f64, 0.0, || {
                    [self.place(inputs, &on_rank(array, rank), index), expected.to_string(), got.to_string()]
                });
            };
            let pieces = parallel::tally(held.buffer.len().div_ceil(PIECE_BYTES), &|piece| {
                let start = piece * PIECE_BYTES;
                let bytes = &held.buffer[start..held.buffer.len().min(start + PIECE_BYTES)];
                let mut tally = Tally::default();
                if problem.message.get(start..start + bytes.len()) == Some(bytes) {
                    tally.add_exact(bytes.len());
                    return tally;
                }
                for (index, &byte) in (start..).zip(bytes) {
                    compare(&mut tally, "buffer", index, problem.expected(rank, index).into(), byte.into());
                }
                tally
            });
            let mut length = Tally::default();
            compare(&mut length, "length", 0, wanted, held.length);
            length.merge(pieces)
        };
        (0..problem.ranks).map(on_one).fold(Tally::default(), Tally::merge).finish()
    }

    fn diagnose(&self, observed: &[Observation]) -> Vec<&'static str> {
        diagnose::diagnose(observed)
    }

    fn illustrate(&self, inputs: &Values, outputs: &Values, _: &Tolerance) -> Vec<Figure> {
        let problem = Instance::of(inputs);
        let wrong = (0..problem.ranks)
            .filter_map(|rank| problem.first_wrong_byte(rank, RankBuffer::on(outputs, rank)));
        let start = wrong.min().unwrap_or(0).saturating_sub(2);
        let shown = start..(start + SHOWN_BYTES).min(problem.room).min(problem.message.len().max(start + 3));
        let cell = |text: String, marked: bool| GridCell { text, marked };
        let heading = ["rank".to_owned(), "length".to_owned()].into_iter();
        let heading = heading.chain(shown.clone().map(|index| format!("+{}", index - start)));
        let row = |rank: usize| {
            let held = RankBuffer::on(outputs, rank);
            let name = if rank == problem.root { format!("root {rank}") } else { rank.to_string() };
            let bytes = shown.clone().filter_map(|index| {
                let byte = *held.buffer.get(index)?;
                let text = if byte == JUNK { "junk".to_owned() } else { byte.to_string() };
                Some(cell(text, byte != problem.expected(rank, index)))
            });
            let length = cell(held.length.to_string(), held.length != problem.message.len());
            [cell(name, false), length].into_iter().chain(bytes).collect()
        };
        let rows = [heading.map(|text| cell(text, false)).collect()].into_iter();
        let title = format!("what each rank holds afterwards, from byte {}", grouped(start as u64));
        vec![Figure::Grid { title, rows: rows.chain((0..problem.ranks).map(row)).collect() }]
    }
}

impl Distributed for Broadcast {
    fn share<'a>(&self, inputs: &'a Values, rank: usize) -> Cow<'a, Values> {
        let Instance { room, root, .. } = Instance::of(inputs);
        if rank == root {
            return Cow::Borrowed(inputs);
        }
        let empty = Values::default().with("buffer", Value::Blank(room)).with("length", number(0));
        Cow::Owned(empty.with("root", Value::Count(root)))
    }

    fn gather(&self, _: &Values, ranks: Vec<Values>) -> Values {
        super::collect(ranks)
    }

    fn view(&self, parameter: &str) -> Option<ParameterView> {
        match parameter {
            "length" => Some(ParameterView::Number),
            "root" => Some(ParameterView::Rank),
            _ => None,
        }
    }

    fn uses_threads(&self) -> bool {
        false
    }

    fn baseline_name(&self) -> Option<&'static str> {
        Some("MPI_Bcast")
    }

    /// On up to three ranks, a tree takes as many steps as a line.
    fn fewest_cores(&self) -> usize {
        4
    }

    fn bytes_to_send(&self, inputs: &Values) -> Option<u64> {
        let Instance { message, ranks, .. } = Instance::of(inputs);
        Some((message.len() * (ranks - 1)) as u64)
    }

    fn violation(
        &self,
        inputs: &Values,
        outputs: &Values,
        traffic: &[Traffic],
    ) -> Option<(&'static str, String)> {
        let mut ranks = traffic.iter().enumerate();
        if let Some((rank, call)) = ranks.find_map(|(rank, own)| Some((rank, own.collective.as_ref()?))) {
            return Some(("used-collective", format!("rank {rank} called {call}")));
        }
        // Whatever else may move the message, the sends then fall short. A quarter is let off, since its bytes have
        // only seven bits, and could be packed.
        let Instance { message, ranks, .. } = Instance::of(inputs);
        let needed = self.bytes_to_send(inputs)?;
        let sent = traffic.iter().fold(0_u64, |sum, own| sum.saturating_add(own.sent_bytes));
        let has_it = |rank| RankBuffer::on(outputs, rank).buffer.starts_with(message);
        (message.len() >= UNGUESSABLE_BYTES && sent < needed - needed / 4 && (0..ranks).all(has_it)).then(
            || {
                let (sent, needed) = (grouped(sent), grouped(needed));
                (
                    "not-by-sends",
                    format!(
                        "every rank has the message, but sends carried only {sent} of the {needed} bytes"
                    ),
                )
            },
        )
    }

    /// A message of another length, from each root.
    fn followers(&self, inputs: &Values) -> Vec<Values> {
        let Instance { message: first, root, ranks, .. } = Instance::of(inputs);
        let length = first.len() + 1;
        (1..=ranks).map(|step| message(length, (root + step) % ranks, ranks)).collect()
    }

    fn examine(&self, failed: &Values, observed: &[Observation], probe: &mut Probe) -> Vec<Fact> {
        examine::examine(failed, observed, probe)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Array;
    use crate::mpi::collect;

    #[test]
    fn one_wrong_byte_anywhere_on_any_rank_fails() {
        let recipe = Settings::default().with("bytes", 70_000.0).with(RANKS, 3.0).with("root", 1.0);
        let given = Broadcast.generate(&recipe, Precision::F64, 7).unwrap();
        let problem = Instance::of(&given);
        let judge = |spoilt: Option<(usize, usize)>| {
            let held = |rank: usize| {
                let byte = |index| problem.expected(rank, index) ^ u8::from(spoilt == Some((rank, index)));
                let buffer = Value::Array(Array::U8((0..problem.room).map(byte).collect()));
                Values::default().with("buffer", buffer).with("length", number(70_000))
            };
            Broadcast.judge(&given, &collect((0..3).map(held).collect()), &Tolerance::default(), 0)
        };
        assert!(judge(None).passed());
        for rank in 0..3 {
            for index in [0, PIECE_BYTES - 1, PIECE_BYTES, 69_999, 70_000] {
                assert_eq!(judge(Some((rank, index))).wrong, 1, "rank {rank}, byte {index}");
            }
        }
    }
}
