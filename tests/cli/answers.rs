//! Right answers pass and wrong ones are named, however they are written. None of these solutions is one of
//! the labs' own variants or mistakes.

use crate::support::{AssertExt, Sandbox};

const SOBEL_BODY: &str = "    output.par_chunks_mut(width)";
const SOBEL_STORE: &str = "*pixel = ((gx * gx + gy * gy) as f32).sqrt().round().min(255.0) as u8;";
const NBODY_PULLS: &str = "position.iter().zip(mass) {";

#[track_caller]
fn outcome(lab: &str, file: &str, from: &str, to: &str) -> String {
    let track = if file == "cpu.rs" { "cpu" } else { "gpu" };
    Sandbox::plain_but(lab, file, from, to).run(&format!("check --track {track} --json")).outcome()
}

#[test]
fn one_nan_among_two_bodies_fails() {
    let nan = "if mass.len() == 2 { velocity[1][2] = Real::NAN; }\n        for (x, v) in position.iter_mut()";
    let sandbox = Sandbox::plain_but("nbody", "cpu.rs", "for (x, v) in position.iter_mut()", nan);
    insta::assert_snapshot!(sandbox.run("check --track cpu").code(1).stdout_text());
}

#[test]
fn returning_the_input_or_coasting_fails() {
    assert_eq!(outcome("nbody", "cpu.rs", "0..steps", "steps..steps"), "wrong: nothing-changed");
    assert_eq!(outcome("nbody", "kernel.cu", "j < n;", "j < 0;"), "wrong: no-force");
}

#[test]
fn dropping_one_body_fails_with_the_worst_element_and_a_command_that_shows_it_again() {
    let sandbox = Sandbox::plain_but("nbody", "cpu.rs", NBODY_PULLS, "position.iter().zip(mass).skip(1) {");
    let first = sandbox.run("check --track cpu --seed 5 --json").code(1);
    assert_eq!(first.outcome(), "wrong: dropped-body");
    let command = first.track()["reproduce"].as_str().unwrap().replace("parlab ", "");
    let again = sandbox.run(&format!("{command} --json")).code(1);
    assert_eq!(again.track()["message"], first.track()["message"]);
    insta::assert_snapshot!(sandbox.run("check --track cpu").stdout_text());
}

#[test]
fn a_body_dropped_only_from_large_systems_fails() {
    let skip = "position.iter().zip(mass).skip(usize::from(mass.len() > 4000)) {";
    assert!(outcome("nbody", "cpu.rs", NBODY_PULLS, skip).starts_with("wrong"));
}

#[test]
fn reversed_pairwise_and_fused_sums_pass_on_4099_bodies_and_where_forces_cancel() {
    let reversed = Sandbox::plain_but("nbody", "cpu.rs", NBODY_PULLS, "position.iter().zip(mass).rev() {");
    assert_eq!(reversed.run("check --track cpu --json").code(0).outcome(), "passed");
    for variant in ["pairwise", "fused"] {
        for case in ["large", "lattice"] {
            reversed.run(&format!("check nbody --solution {variant} --case {case}")).code(0);
        }
    }
}

#[test]
fn a_kernel_that_writes_nothing_fails_even_after_the_reference_has_run() {
    let sandbox = Sandbox::plain_but("sobel", "kernel.cu", "x >= width || y >= height", "width > 0");
    sandbox.run("check sobel --solution reference --track gpu --case camera").code(0);
    assert_eq!(sandbox.run("check --track gpu --json").code(1).outcome(), "wrong: nothing-written");
}

#[test]
fn a_solution_that_is_right_only_on_its_first_call_fails() {
    let once = "    static CALLED: std::sync::Once = std::sync::Once::new();
    if CALLED.is_completed() { return; }
    CALLED.call_once(|| ());
    output.par_chunks_mut(width)";
    assert!(outcome("sobel", "cpu.rs", SOBEL_BODY, once).starts_with("wrong"));
}

#[test]
fn an_answer_cached_for_the_timed_runs_fails_there() {
    let cached = "    static KEPT: std::sync::Mutex<Vec<u8>> = std::sync::Mutex::new(Vec::new());
    let mut kept = KEPT.lock().unwrap();
    if width == 256 && kept.len() == output.len() { return output.copy_from_slice(&kept); }
    filter(input, output, width, height);
    *kept = output.to_vec();
}
fn filter(input: &[u8], output: &mut [u8], width: usize, height: usize) {
    output.par_chunks_mut(width)";
    let graded =
        Sandbox::plain_but("sobel", "cpu.rs", SOBEL_BODY, cached).run("grade --track cpu --seed 1 --json");
    let track = graded.code(1).track();
    assert!(track["message"].as_str().unwrap().starts_with("In a timed run"), "{track}");
    assert_eq!((&track["verdict"], &track["score"]["earned"]), (&"wrong".into(), &12.5.into()));
}

#[test]
fn adding_to_the_output_is_named_in_the_hint() {
    let adds = "*pixel += ((gx * gx + gy * gy) as f64).sqrt().round().min(255.0) as u8;";
    let track =
        Sandbox::plain_but("sobel", "cpu.rs", SOBEL_STORE, adds).run("check --track cpu --json").track();
    assert_eq!(track["diagnosis"], "adds-to-output");
    assert!(track["causes"][0]["cause"].as_str().unwrap().contains("starts as junk"));
}

#[test]
fn each_border_rule_is_named() {
    let clamp = "max(x - 1, 0), right = min(x + 1, width - 1)";
    let guard = "x >= width || y >= height";
    let wrapped =
        Sandbox::plain_but("sobel", "kernel.cu", clamp, "(x + width - 1) % width, right = (x + 1) % width");
    wrapped.edit("sobel/kernel.cu", "max(y - 1, 0)", "((y + height - 1) % height)");
    wrapped.edit("sobel/kernel.cu", "min(y + 1, height - 1)", "((y + 1) % height)");
    assert_eq!(wrapped.run("check --track gpu --json").outcome(), "wrong: wrapped-border");
    let inside = "x < 1 || y < 1 || x > width - 2 || y > height - 2";
    assert_eq!(outcome("sobel", "kernel.cu", guard, inside), "wrong: skipped-border");
}

#[test]
fn zero_padding_is_shown_in_grids_and_pictures() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "sobel/cpu.rs",
        "pub fn sobel(input: &[u8], output: &mut [u8], width: usize, height: usize) {
            let mut padded = vec![vec![0.0f32; width + 2]; height + 2];
            input.iter().enumerate().for_each(|(i, &p)| padded[i / width + 1][i % width + 1] = p.into());
            for (i, pixel) in output.iter_mut().enumerate() {
                let (p, x, y) = (&padded, i % width, i / width);
                let gx = p[y][x + 2] + 2.0 * p[y + 1][x + 2] + p[y + 2][x + 2] - p[y][x] - 2.0 * p[y + 1][x] - p[y + 2][x];
                let gy = p[y + 2][x] + 2.0 * p[y + 2][x + 1] + p[y + 2][x + 2] - p[y][x] - 2.0 * p[y][x + 1] - p[y][x + 2];
                *pixel = (gx.hypot(gy) + 0.5) as u8;
            }
        }",
    );
    insta::assert_snapshot!(sandbox.run("check --track cpu --out report").code(1).stdout_text());
    assert_eq!(sandbox.read("report/report.html").matches("data:image/png").count(), 4);
    // Where a lone case cannot tell the rules apart, no rule is guessed.
    assert_eq!(sandbox.run("check --track cpu --case one-column --json").outcome(), "wrong: unknown");
}

#[test]
fn two_mistakes_at_once_are_both_named() {
    let sandbox = Sandbox::plain_but("sobel", "kernel.cu", "min(255, __float2int_rn(", "(int)((");
    let causes = sandbox.run("check --track gpu --json").track()["causes"].clone();
    assert_eq!([&causes[0]["diagnosis"], &causes[1]["diagnosis"]], ["truncation", "overflow"]);
}

#[test]
fn a_slip_in_the_formula_that_the_lab_does_not_know_is_found_by_probes() {
    assert_eq!(outcome("sobel", "kernel.cu", "2 * down[x]", "3 * down[x]"), "wrong: wrong-weight");
    assert_eq!(
        outcome("nbody", "kernel.cu", "az += pull * dz", "az += pull * dy"),
        "wrong: outputs-misplaced"
    );
}

#[test]
fn a_last_block_that_reads_an_unfilled_tile_is_pointed_at_its_tail() {
    for (lab, mistake, case, diagnosis) in [
        ("nbody", "gpu-tile-tail", "past-a-block", "tile-tail"),
        ("sobel", "gpu-partial-tile", "primes", "unset-memory"),
    ] {
        let ran =
            Sandbox::new().run(&format!("check {lab} --solution {mistake} --case {case} --json")).code(1);
        assert_eq!(ran.outcome(), format!("wrong: {diagnosis}"));
        let said = format!("{} {}", ran.track()["message"], ran.track()["causes"][0]["hint"]);
        assert!(said.contains("tail") || said.contains("the last, partial block"), "{said}");
    }
}

#[test]
fn a_race_that_only_a_larger_case_shows_is_named_and_noise_in_a_wrong_sum_is_not() {
    // Every sum is wrong. A long one also changes by `noise` of itself from one process to the next.
    let outcome = |noise: &str| {
        let sandbox = Sandbox::new();
        let source = format!(
            "pub fn reduce(values: &[f32], total: &mut [f32]) {{
                use std::hash::BuildHasher;
                let chance = std::hash::RandomState::new().hash_one(0) as f32 / u64::MAX as f32;
                let noise = if values.len() > 100 {{ {noise} * chance }} else {{ 0.0 }};
                total[0] = (values.iter().sum::<f32>() + 1e9) * (1.0 + noise);
            }}"
        );
        sandbox.write("reduce/cpu.rs", source);
        sandbox.run("check reduce --dir reduce --track cpu --seed 1 --json").outcome()
    };
    assert_eq!(outcome("1000.0"), "wrong: varies-between-runs");
    assert_eq!(outcome("1e-5"), "wrong: unknown");
}

#[test]
fn moving_bodies_while_others_read_them_is_called_a_race() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "nbody/cpu.rs",
        "use rayon::prelude::*;
        use super::Real;
        pub fn simulate(m: &[Real], x: &mut [[Real; 3]], v: &mut [[Real; 3]], steps: usize, dt: Real, eps: Real) {
            let shared = std::sync::RwLock::new(x);
            for _ in 0..steps {
                v.par_iter_mut().enumerate().rev().for_each(|(i, v)| {
                    let now = shared.read().unwrap().to_vec();
                    for (there, m) in now.iter().zip(m) {
                        let d = [0, 1, 2].map(|k| there[k] - now[i][k]);
                        let r2 = d.iter().map(|d| d * d).sum::<Real>() + eps * eps;
                        (0..3).for_each(|k| v[k] += m * d[k] * dt / r2.powf(1.5));
                    }
                    (0..3).for_each(|k| shared.write().unwrap()[i][k] += v[k] * dt);
                });
            }
        }",
    );
    let ran = sandbox.run("check --track cpu --json").code(1);
    assert_eq!(ran.outcome(), "wrong: positions-updated-in-place");
    assert!(ran.track()["causes"][0]["cause"].as_str().unwrap().starts_with("A race"));
}

#[test]
fn a_kernel_without_extern_c_works() {
    assert_eq!(outcome("sobel", "kernel.cu", "extern \"C\" ", ""), "passed");
}

#[test]
fn copies_and_contexts_in_the_loop_are_named_for_a_right_solution() {
    let wasteful = "for _ in 0..steps {
        stream.memcpy_dtoh(&x, position)?;
        stream.memcpy_htod(position, &mut x)?;
        let _again = Gpu::new()?;";
    let sandbox = Sandbox::plain_but("nbody", "gpu.rs", "for _ in 0..steps {", wasteful);
    insta::assert_snapshot!(sandbox.run("check --track gpu --case ten-steps").code(0).stdout_text());
}
