//! `parlab selftest` on a small lab. `.ci/run` proves the built-in labs whole.

use crate::support::{AssertExt, Sandbox};

fn small_lab() -> Sandbox {
    let sandbox = Sandbox::new();
    for part in ["lab.toml", "stub", "solution/01-plain", "variants/reversed", "mistakes/dropped-body"] {
        sandbox.copy(&format!("labs/nbody/{part}"), &format!("lab/{part}"));
    }
    sandbox
}

#[test]
fn a_sound_lab_is_proved_with_its_margin() {
    insta::assert_snapshot!(small_lab().run("selftest lab --track cpu --seeds 2").code(0).stdout_text());
}

#[test]
fn a_wrong_variant_a_mistake_that_passes_and_a_misnamed_one_are_each_reported() {
    let sandbox = small_lab();
    sandbox.copy("labs/nbody/mistakes/wrong-sign", "lab/variants/not-honest");
    sandbox.copy("labs/nbody/variants/fused", "lab/mistakes/harmless");
    sandbox.edit("lab/mistakes/dropped-body/cpu.rs", "Diagnosis: dropped-body", "Diagnosis: no-force");
    let proof = sandbox.run("selftest lab --track cpu --json").code(1).json();
    let entries = proof["labs"][0]["solutions"].as_array().unwrap().iter();
    let failed: Vec<_> =
        entries.filter(|entry| !entry["problem"].is_null()).map(|entry| &entry["solution"]).collect();
    assert_eq!(failed, ["not-honest", "dropped-body", "harmless"]);
}

#[test]
fn a_mistake_that_only_a_file_shows_fails_on_every_seed_and_a_log_shows_progress() {
    let sandbox = Sandbox::new();
    for part in ["lab.toml", "stub", "solution/01-plain"] {
        sandbox.copy(&format!("labs/sobel/{part}"), &format!("lab/{part}"));
    }
    // The camera photograph is the only case of this size.
    sandbox.copy("labs/sobel/solution/01-plain/cpu.rs", "lab/mistakes/photo/cpu.rs").edit(
        "lab/mistakes/photo/cpu.rs",
        "    output.par_chunks_mut",
        "    // Diagnosis: panic\n    assert!((width, height) != (512, 512));\n    output.par_chunks_mut",
    );
    let ran = sandbox.run("selftest lab --track cpu --seeds 2").code(0);
    assert!(ran.stderr_text().contains("lab: 4 of 4 solutions tried"), "{ran:?}");
}
