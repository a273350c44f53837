//! Holds the model to the times that cards took. `tests/estimates/README.md` says how those were recorded.

use std::collections::HashMap;
use std::convert::Infallible;
use std::path::{Path, PathBuf};

use parlab_base::stats;
use parlab_cuda::{
    CardModel, Compiler, MeasuredCard, Source, Target, Timekeeper, Toolchain, ToolchainSearch,
};
use parlab_estimate::calibration::{self, Description};
use parlab_runner::device::arguments::{ArgumentSpec, BufferSpec, Fill, parse_extent};
use parlab_sim::{Launch, Machine, Module, Stream};
use rayon::prelude::*;

use crate::support::{AssertExt, Sandbox, shipped};

/// Random values repeat after this many, which no kernel's speed depends on.
const RANDOM_PERIOD: usize = 4_000_037;

fn recorded(card: &str, file: &str) -> String {
    shipped(&format!("tests/estimates/{card}/{file}"))
}

/// It gets the kernels' machine code, for recording their times, and a table of every estimate.
fn scratch() -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("estimates");
    std::fs::create_dir_all(&folder).unwrap();
    folder
}

fn microseconds(line: &str) -> f64 {
    line.rsplit(' ').next().unwrap().parse().unwrap()
}

struct Timed {
    job: String,
    name: String,
    measured: f64,
    estimated: f64,
}

/// The pairs of one job whose times differ by `ratio`, and how many of those are estimated the wrong way round.
fn races(timed: &[Timed], ratio: f64) -> (usize, Vec<(&str, &str)>) {
    let pairs = timed.iter().flat_map(|fast| timed.iter().map(move |slow| (fast, slow)));
    let pairs: Vec<_> =
        pairs.filter(|(fast, slow)| fast.job == slow.job && slow.measured >= ratio * fast.measured).collect();
    let lost = pairs.iter().filter(|(fast, slow)| fast.estimated >= slow.estimated);
    (pairs.len(), lost.map(|(fast, slow)| (&fast.name[..], &slow.name[..])).collect())
}

fn fill(machine: &mut Machine, spec: &BufferSpec, seed: u64) -> u64 {
    let address = machine.alloc(spec.bytes() as u64, "").unwrap();
    let count = if spec.fill == Some(Fill::Iota) { spec.count } else { spec.count.min(RANDOM_PERIOD) };
    let part = BufferSpec { count, ..spec.clone() }.contents(seed).unwrap().unwrap();
    for start in (0..spec.bytes()).step_by(part.len()) {
        machine
            .write(Stream::DEFAULT, address + start as u64, &part[..part.len().min(spec.bytes() - start)])
            .unwrap();
    }
    address
}

/// Each launch's job and name, and its estimated microseconds. They share their buffers, since an estimate writes nothing.
fn estimate_all(card: &CardModel) -> Vec<(String, String, f64)> {
    let search = ToolchainSearch::new(Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
    let compiler = Compiler::load(&Toolchain::find(&search, &mut |_| {}).unwrap()).unwrap();
    let (mut machine, mut buffers, mut launches) = (Machine::new(4 << 30), HashMap::new(), Vec::new());
    let list = shipped("tests/estimates/launches.txt");
    for section in list.split("\n[").skip(1) {
        let (file, lines) = section.split_once("]\n").unwrap();
        let source =
            Source::new(format!("{file}.cu"), shipped(&format!("tests/estimates/kernels/{file}.cu")));
        let compiled = compiler.compile(&source, Target { architecture: 90 }).unwrap();
        std::fs::write(scratch().join(format!("{file}.cubin")), compiled.cubin.as_ref().unwrap()).unwrap();
        let module = machine.load(&Module::parse(&compiled.ptx, &source.file_name).unwrap()).unwrap();
        for words in lines.lines().map(|line| Vec::from_iter(line.split(' '))) {
            let argument = |(position, word): (usize, &&str)| match word.parse().unwrap() {
                ArgumentSpec::Scalar { ty, bits } => bits.to_le_bytes()[..ty.bytes()].to_vec(),
                ArgumentSpec::Buffer(spec) => {
                    let twins = words[5..5 + position].iter().filter(|earlier| *earlier == word).count();
                    let seed = buffers.len() as u64;
                    let address = buffers
                        .entry((word.to_string(), twins))
                        .or_insert_with(|| fill(&mut machine, &spec, seed));
                    address.to_le_bytes().to_vec()
                }
            };
            let args: Vec<_> = words[5..].iter().enumerate().map(argument).collect();
            let kernel = compiled.kernels.iter().find(|kernel| kernel.name == words[1]).unwrap().clone();
            launches.push((words, module, kernel, args));
        }
    }
    let estimates = launches.par_iter().map(|(words, module, kernel, args)| {
        let [grid, block] = [words[2], words[3]].map(|extent| parse_extent(extent).unwrap());
        let dynamic_shared_bytes = words[4].parse().unwrap();
        let launch =
            Launch { kernel: &kernel.symbol, grid, block, dynamic_shared_bytes, args, ..Launch::default() };
        let mut timekeeper = Timekeeper::new(card.clone());
        timekeeper.launch(0, (&machine, *module), &launch, (kernel, ""));
        (words[0].to_owned(), words[1..4].join(" "), 1e6 * timekeeper.estimate().unwrap().seconds)
    });
    estimates.collect()
}

fn median_error_percent<'a>(timed: impl Iterator<Item = &'a Timed>) -> u32 {
    let errors: Vec<_> = timed.map(|one| (one.estimated / one.measured - 1.0).abs()).collect();
    (100.0 * stats::median(&errors)).round() as u32
}

fn write_table(file: &str, timed: &[Timed], heading: impl Fn(&Timed) -> String) {
    let row = |one: &Timed| format!("{} {} {} {:.1}\n", heading(one), one.name, one.measured, one.estimated);
    std::fs::write(scratch().join(file), timed.iter().map(row).collect::<String>()).unwrap();
}

#[test]
fn kernels_are_estimated_as_an_h100_ran_them() {
    replay_kernels("h100");
}

#[test]
fn kernels_are_estimated_as_an_h200_ran_them() {
    replay_kernels("h200");
}

fn replay_kernels(card_name: &str) {
    let (card, times) = (CardModel::built_in(card_name).unwrap(), recorded(card_name, "kernels.txt"));
    let estimates = estimate_all(&card);
    assert_eq!(times.lines().count(), estimates.len());
    let timed = estimates.into_iter().zip(times.lines()).map(|((job, name, estimated), line)| {
        assert!(line.starts_with(&name) && microseconds(line) >= 50.0, "{line}");
        Timed { job, name, measured: microseconds(line), estimated }
    });
    let timed: Vec<_> = timed.collect();
    let mut jobs: Vec<_> = timed.iter().map(|one| &one.job).collect();
    jobs.dedup();
    let is_set_aside = |one: &Timed| jobs.iter().position(|job| **job == one.job).unwrap() % 2 == 1;
    write_table(&format!("{card_name}.txt"), &timed, |one| {
        format!("{} {}", if is_set_aside(one) { "aside" } else { "tuning" }, one.job)
    });

    let (count, lost) = races(&timed, 1.5);
    assert!(count > 100 && lost.is_empty(), "of {count} pairs, the estimates reverse {lost:?}");
    let median = median_error_percent(timed.iter().filter(|one| is_set_aside(one)));
    assert!(median < 15, "{median}");
    assert_eq!(card.median_error_percent(), Some(median));
}

/// `parlab bench` on `labs`, beside the times that the card took.
fn ladders(card: &str, labs: &str) {
    let results = Sandbox::new()
        .run(&format!("bench {labs} --track gpu --device sim --card {card} --json"))
        .code(0)
        .json();
    let timed = |line: &str| {
        let [lab, rung, _] = Vec::from_iter(line.split(' '))[..] else { panic!("{line}") };
        let results =
            results["labs"].as_array().unwrap().iter().find(|results| results["lab"] == lab).unwrap();
        let entries = results["tracks"][0]["races"][0]["entries"].as_array().unwrap();
        let seconds = &entries.iter().find(|entry| entry["name"] == rung).unwrap()["seconds"][0];
        let estimated = 1e6 * seconds.as_f64().unwrap();
        Timed { job: lab.to_owned(), name: rung.to_owned(), measured: microseconds(line), estimated }
    };
    let is_wanted = |line: &&str| labs.split(' ').any(|lab| line.split(' ').next() == Some(lab));
    let timed: Vec<_> = recorded(card, "ladders.txt").lines().filter(is_wanted).map(timed).collect();
    write_table(&format!("{card}-ladders.txt"), &timed, |one| one.job.clone());
    let (count, lost) = races(&timed, 1.2);
    assert!(count > 35 && lost.is_empty(), "of {count} pairs, the estimates reverse {lost:?}");
}

#[test]
fn every_ladder_is_ranked_as_on_an_h200() {
    ladders("h200", "fdtd nbody reduce sobel");
}

#[test]
fn every_ladder_is_ranked_as_on_an_h100() {
    ladders("h100", "fdtd nbody reduce sobel sobel-batch");
}

#[test]
fn the_figures_of_each_card_follow_from_its_microbenchmarks() {
    for name in ["h100", "h200"] {
        let MeasuredCard { card, microbenchmarks } =
            serde_json::from_str(&recorded(name, "measure.json")).unwrap();
        let description =
            Description { name: card.name, product: card.product, chip: card.chip, host: card.host };
        let mut replay =
            |launch: &calibration::Microbenchmark| Ok::<_, Infallible>(microbenchmarks[&launch.to_string()]);
        let Ok(again) = calibration::calibrate(description, &mut replay);
        assert_eq!(again.to_file(), shipped(&format!("grader/estimate/cards/{name}.toml")));
    }
}
