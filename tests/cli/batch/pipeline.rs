//! What a student hears of set-up, pinned memory and overlap, with no card.

use crate::support::{AssertExt, Sandbox, edited, shipped};

#[test]
fn each_rung_hears_of_the_next_and_earns_the_counters_that_it_should() {
    let sandbox = Sandbox::new();
    for (rung, advice, earned) in [
        ("01-plain", Some("allocation-in-loop"), 48.0),
        ("02-reused-buffers", Some("small-copies"), 50.0),
        ("03-groups", Some("blocking-copies"), 50.0),
        ("04-pinned", Some("no-overlap"), 52.0),
        ("05-streams", None, 54.0),
        ("reference", None, 54.0),
    ] {
        let call = format!("grade sobel-batch --solution {rung} --track gpu --seed 1 --out {rung} --json");
        let track = sandbox.run(&call).code(0).track();
        assert_eq!(track["advice"][0]["id"].as_str(), advice, "{rung}");
        assert_eq!(track["score"]["earned"], earned, "{rung}");
        let operations = track["timeline"]["operations"].as_array().unwrap();
        let is_on_a_stream = |operation: &&serde_json::Value| !operation["stream"].is_null();
        let steps: Vec<_> =
            operations.iter().filter(is_on_a_stream).map(|operation| &operation["step"]).collect();
        let most_at_once = steps.iter().map(|step| steps.iter().filter(|other| *other == step).count()).max();
        assert_eq!(most_at_once, Some(if advice.is_none() { 3 } else { 1 }), "{rung}");
        assert!(
            sandbox
                .read(&format!("{rung}/report.html"))
                .contains(&sandbox.read(&format!("{rung}/sobel-batch-timeline.svg")))
        );
    }
}

#[test]
fn the_classic_mistakes_are_named_with_their_lines() {
    let sandbox = Sandbox::new();
    let said = ["context-an-image", "leaked-buffers", "frees-parts", "staging-overwritten"].map(|mistake| {
        let ran = sandbox.run(&format!("check sobel-batch --solution gpu-{mistake} --seed 1")).code(1);
        ran.stdout_text()[..ran.stdout_text().find("  Reproduce").unwrap()].to_owned()
    });
    insta::assert_snapshot!(said.join("\n"));
}

/// One program that misuses pinned memory in the way that the number of images picks.
#[test]
fn pinned_memory_is_checked() {
    let sandbox = Sandbox::student();
    let misuse = "let (other, mut host) = (gpu.new_stream()?, gpu.alloc_pinned::<u8>(8)?);
        let buffer = stream.alloc_zeros::<u8>(8)?;
        gpu.synchronize()?;
        match sizes.len() {
            2 => drop(gpu.pin(&vec![0u8; 8])?),
            5 => drop(gpu.alloc_pinned::<u8>(256 << 20)?),
            7 => std::mem::forget(gpu.pin(input)?),
            11 => [&stream, &other].iter().try_for_each(|one| one.memcpy_dtoh_async(&buffer, host.slice_mut(..)))?,
            // Waiting for a stream that has waited for the copy is enough, and other bytes are free at any time.
            13 => for _ in 0..2000 {
                let waiter = gpu.new_stream()?;
                other.memcpy_dtoh_async(&buffer.slice(..4), host.slice_mut(..4))?;
                host.write(4..)?.fill(7);
                waiter.join(&other)?;
                waiter.synchronize()?;
                assert_eq!(host.read(..)?, [0, 0, 0, 0, 7, 7, 7, 7]);
                gpu.synchronize()?;
            },
            _ => (0..101).try_for_each(|_| gpu.pin(input).map(drop))?,
        }
        let mut start = 0;";
    sandbox.copy("labs/sobel-batch/solution/01-plain", "sobel-batch");
    sandbox.write(
        "sobel-batch/gpu.rs",
        edited(&shipped("labs/sobel-batch/stub/gpu.rs"), "let mut start = 0;", misuse),
    );
    let said = ["two-images", "one-size", "growing", "shrinking", "one-giant"].map(|case| {
        let ran = sandbox.run(&format!("check sobel-batch --track gpu --case {case} --seed 1 --json"));
        format!("{}\n  {}\n", ran.outcome(), ran.track()["message"].as_str().unwrap())
    });
    insta::assert_snapshot!(said.concat());
}

#[test]
fn a_class_is_graded_on_it() {
    let sandbox = Sandbox::new();
    for (student, solution) in [("ada", "solution/reference"), ("bo", "mistakes/gpu-context-an-image")] {
        let folder = format!("class/{student}");
        sandbox
            .copy("labs/sobel-batch/solution/01-plain", &folder)
            .copy(&format!("labs/sobel-batch/{solution}"), &folder);
    }
    let class = sandbox
        .fix_seed("marks")
        .run("class grade class --lab sobel-batch --track gpu --out marks --json")
        .code(0)
        .json();
    let track = |student: usize, field: &str| class["students"][student]["tracks"][0][field].clone();
    assert_eq!(
        [track(0, "verdict"), track(1, "verdict"), track(1, "diagnosis")],
        ["passed", "over_limit", "context-in-loop"]
    );
}
