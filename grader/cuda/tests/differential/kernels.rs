//! Whole kernels, which must give the card's output and no finding under both compilers and both builds.

use parlab_cuda::*;

use crate::answers::{self, Answers};
use crate::support::{self, CLANG, LaunchResult, NVRTC, TestKernel, test_kernels};

const TRAFFIC: &str = include_str!("kernels/traffic.cu");
const FILES: [(&str, &str); 5] = [
    ("patterns.cu", include_str!("kernels/patterns.cu")),
    ("synchronisation.cu", include_str!("kernels/synchronisation.cu")),
    ("language.cu", include_str!("kernels/language.cu")),
    ("maths.cu", include_str!("kernels/maths.cu")),
    ("traffic.cu", TRAFFIC),
];

/// The output, less the zeros that end it.
fn values(entry: &TestKernel, ran: &LaunchResult) -> Vec<u64> {
    let mut values = answers::words(&ran.output, entry.element.bytes());
    values.truncate(values.iter().rposition(|&value| value != 0).map_or(0, |last| last + 1));
    values
}

fn disagreement(entry: &TestKernel, ran: &LaunchResult, answer: &str) -> Option<String> {
    let values = values(entry, ran);
    let Some(ulps) = entry.setting("ulps").map(|ulps| ulps.parse::<u64>().unwrap()) else {
        return (answers::digest(&values) != answer).then(|| "the output differs".to_owned());
    };
    let theirs = answers::unlisted(answer);
    let worst = values.iter().zip(&theirs).map(|(ours, &theirs)| ours.abs_diff(theirs)).max();
    (values.len() != theirs.len() || worst > Some(ulps))
        .then(|| format!("off by {worst:?} units in the last place"))
}

/// The source without the kernels that are marked as needing NVRTC's own intrinsics.
fn for_clang(text: &str) -> String {
    let excluded: Vec<_> =
        test_kernels(text).into_iter().filter(|entry| entry.setting("compiler").is_some()).collect();
    let kept = |number| !excluded.iter().any(|entry| (entry.lines.start..=entry.lines.end).contains(&number));
    (1..)
        .zip(text.lines())
        .map(|(number, line)| format!("{}\n", if kept(number) { line } else { "" }))
        .collect()
}

fn assert_all_agree(toolchain: &Option<Toolchain>, mode: SimulatorMode) {
    let Some(toolchain) = toolchain else { return };
    let answers = Answers::parse(include_str!("answers/kernels.txt"));
    let mut device = Simulated::open(toolchain, mode).unwrap();
    device.sample_large_launches(mode == SimulatorMode::CheckAndProfile);
    let mut wrong = Vec::new();
    let mut count = 0;
    for (file_name, text) in FILES {
        let text = if toolchain.is_nvrtc() { text.to_owned() } else { for_clang(text) };
        let module = support::load(&mut *device, file_name, &text);
        for entry in test_kernels(&text) {
            let ran = entry.run(&mut *device, module);
            let fault = ran.complaint().or_else(|| disagreement(&entry, &ran, answers.of(entry.name)));
            wrong.extend(fault.map(|fault| format!("{file_name}, {}: {fault}", entry.name)));
            count += 1;
        }
    }
    assert!(count >= 60 && wrong.is_empty(), "{} of {count} kernels:\n{}", wrong.len(), wrong.join("\n"));
}

#[test]
fn debug_builds_give_the_cards_output_and_no_finding() {
    assert_all_agree(&NVRTC, SimulatorMode::Check);
}

#[test]
fn optimised_builds_give_the_cards_output() {
    assert_all_agree(&NVRTC, SimulatorMode::Profile);
}

#[test]
fn the_quick_path_gives_the_cards_output() {
    assert_all_agree(&NVRTC, SimulatorMode::Plain);
}

#[test]
fn a_checked_run_that_is_undone_leaves_the_cards_output_to_the_optimised_build() {
    assert_all_agree(&NVRTC, SimulatorMode::CheckAndProfile);
    assert_all_agree(&CLANG, SimulatorMode::CheckAndProfile);
}

#[test]
fn debug_builds_by_clang_give_the_cards_output_and_no_finding() {
    assert_all_agree(&CLANG, SimulatorMode::Check);
}

#[test]
fn optimised_builds_by_clang_give_the_cards_output() {
    assert_all_agree(&CLANG, SimulatorMode::Plain);
}

#[test]
fn counters_match_nsight_compute() {
    let Some(toolchain) = &*NVRTC else { return };
    let answers = Answers::parse(include_str!("answers/counters.txt"));
    let mut device = Simulated::open(toolchain, SimulatorMode::Profile).unwrap();
    let module = support::load(&mut *device, "traffic.cu", TRAFFIC);
    let differing = test_kernels(TRAFFIC).into_iter().filter_map(|entry| {
        let totals = entry.run(&mut *device, module).trace.profiles[0].totals;
        let counts = [
            totals.global_load_requests,
            totals.global_load_sectors,
            totals.global_store_requests,
            totals.global_store_sectors,
            totals.shared_load_bank_conflicts,
            totals.shared_store_bank_conflicts,
        ];
        let (ours, theirs) = (counts.map(|count| count.to_string()).join(" "), answers.of(entry.name));
        (ours != theirs).then(|| format!("{}: {ours}, where the card counts {theirs}", entry.name))
    });
    assert_eq!(differing.collect::<Vec<_>>(), [""; 0]);
}

#[test]
#[ignore = "needs a card; writes the answers"]
fn record() {
    let mut card = support::card();
    let mut lines = Vec::new();
    for (file_name, text) in FILES {
        let module = support::load(&mut *card, file_name, text);
        for entry in test_kernels(text) {
            let ran = entry.run(&mut *card, module);
            assert_eq!(ran.complaint(), None, "{}", entry.name);
            let write = if entry.setting("ulps").is_some() { answers::listed } else { answers::digest };
            lines.push((entry.name.to_owned(), write(&values(&entry, &ran))));
        }
    }
    answers::save("kernels.txt", &card.info().name, lines);
}

/// Nsight Compute's names for the counters in `counters.txt`, in order.
const METRICS: [&str; 6] = [
    "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum",
    "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum",
    "l1tex__t_requests_pipe_lsu_mem_global_op_st.sum",
    "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum",
    "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ld.sum",
    "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_st.sum",
];

#[test]
#[ignore = "needs a card; `record_counters` runs it under the profiler"]
fn launch_traffic_on_the_card() {
    let mut card = support::card();
    let module = support::load(&mut *card, "traffic.cu", TRAFFIC);
    test_kernels(TRAFFIC)
        .iter()
        .for_each(|entry| assert_eq!(entry.run(&mut *card, module).complaint(), None));
}

#[test]
#[ignore = "needs a card and Nsight Compute; writes the answers"]
fn record_counters() {
    let mut profiler = std::process::Command::new("ncu");
    profiler
        .args(["--csv", "--clock-control", "none", "--metrics", &METRICS.join(",")])
        .arg(std::env::current_exe().unwrap());
    let table = profiler.args(["--ignored", "launch_traffic_on_the_card"]).output().unwrap().stdout;
    let table = String::from_utf8_lossy(&table);
    let lines = test_kernels(TRAFFIC).into_iter().map(|entry| {
        let counts = METRICS.map(|metric| {
            let row =
                table.lines().find(|row| row.contains(&format!("\"{}(", entry.name)) && row.contains(metric));
            let count = row.and_then(|row| row.rsplit('"').nth(1));
            count.unwrap_or_else(|| panic!("no {metric} for {} in:\n{table}", entry.name)).replace(',', "")
        });
        (entry.name.to_owned(), counts.join(" "))
    });
    answers::save("counters.txt", &support::card().info().name, lines);
}
