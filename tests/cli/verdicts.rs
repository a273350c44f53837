//! Verdicts and causes for work that the labs' own variants and mistakes do not foresee.

use assert_cmd::assert::OutputAssertExt;
use serde_json::Value;

use crate::support::{AssertExt, Sandbox, edited, shipped};

/// A student's folder with that solution of `tests/solutions/`, and the command that checks it.
fn with_solution(name: &str) -> (Sandbox, String) {
    let [lab, track, _] = name.split("--").collect::<Vec<_>>()[..] else { panic!("{name}") };
    let sandbox = Sandbox::new();
    sandbox.run(&format!("init . {lab}")).code(0);
    sandbox.copy(&format!("tests/solutions/{name}"), lab);
    (sandbox, format!("check {lab} --track {track}"))
}

fn diagnoses(track: &Value) -> Vec<&str> {
    track["causes"].as_array().unwrap().iter().map(|cause| cause["diagnosis"].as_str().unwrap()).collect()
}

/// The solution gets these diagnoses first, and its Reproduce command fails too. Returns its causes, as JSON.
#[track_caller]
fn is_named(name: &str, expected: &[&str]) -> String {
    let (sandbox, check) = with_solution(name);
    let track = sandbox.run(&format!("{check} --json")).code(1).track();
    assert!(diagnoses(&track).starts_with(expected), "{name}: {}", track["causes"]);
    sandbox.run(track["reproduce"].as_str().unwrap().strip_prefix("parlab ").unwrap()).code(1);
    track["causes"].to_string()
}

#[test]
fn a_race_and_a_wrong_split_are_told_apart() {
    is_named("reduce--cpu--atomic-load-store", &["varies-between-runs"]);
    is_named("nbody--cpu--local-index", &["outputs-misplaced", "depends-on-threads"]);
}

#[test]
fn a_wrong_index_is_not_called_a_wrong_formula() {
    is_named("nbody--cpu--chunked", &["outputs-misplaced"]);
}

#[test]
fn honest_sharing_survives_the_interruptions() {
    let (sandbox, check) = with_solution("reduce--cpu--sorted-cas");
    sandbox.run(&check).code(0);
}

#[test]
fn a_failure_that_needs_an_earlier_call_or_one_thread_says_so() {
    is_named("reduce--cpu--build-global-twice", &["state-between-calls"]);
    is_named("reduce--cpu--scope-blocks-one-thread", &["needs-several-threads"]);
}

#[test]
fn probes_say_which_inputs_are_lost_or_counted_twice() {
    for name in ["capped-grid", "one-warp-of-block", "stride-is-block"] {
        let (sandbox, check) = with_solution(&format!("reduce--gpu--{name}"));
        insta::assert_snapshot!(name, sandbox.run(&check).code(1).stdout_text());
    }
}

#[test]
fn the_copies_and_the_launch_are_evidence() {
    is_named("nbody--gpu--velocity-not-copied", &["not-copied-back"]);
    let causes = is_named("sobel-batch--gpu--grid-of-largest-area", &["images-cropped"]);
    assert!(causes.contains("never written") && causes.contains("is launched with"), "{causes}");
    is_named("sobel--gpu--square-blocks", &["grid-too-small"]);
    is_named("sobel--gpu--window", &["blocks-leave-gaps"]);
    is_named("nbody--gpu--flat-drift", &["grid-too-small"]);
    is_named("sobel-batch--gpu--groups", &["last-images-skipped"]);
}

#[test]
fn a_findings_own_advice_is_not_followed_by_a_hint_for_its_kind() {
    let (sandbox, check) = with_solution("sobel--gpu--tile-corners");
    let track = sandbox.run(&format!("{check} --json")).code(1).track();
    assert_eq!(diagnoses(&track), ["unset-memory"]);
    assert_eq!(track["causes"][0]["hint"], Value::Null);
}

#[test]
fn both_of_two_mistakes_are_named() {
    let sandbox = Sandbox::new();
    sandbox.run("init . nbody").code(0);
    let two = "use super::Real;
        pub fn simulate(mass: &[Real], position: &mut [[Real; 3]], velocity: &mut [[Real; 3]], steps: usize, dt: Real, eps: Real) {
            for _ in 0..steps {
                for (i, v) in velocity.iter_mut().enumerate() {
                    for (j, m) in mass.iter().enumerate() {
                        let d = [0, 1, 2].map(|k| position[i][k] - position[j][k]);
                        let r2 = d.iter().map(|d| d * d).sum::<Real>() + eps;
                        (0..3).for_each(|k| v[k] += dt * m * d[k] / (r2 * r2.sqrt()));
                    }
                }
                for (p, v) in position.iter_mut().zip(&*velocity) {
                    (0..3).for_each(|k| p[k] += dt * v[k]);
                }
            }
        }";
    let track = sandbox.write("nbody/cpu.rs", two).run("check --track cpu --json").code(1).track();
    assert_eq!(diagnoses(&track), ["wrong-sign", "softening-not-squared"]);
}

/// The causes that the lab's plain cpu rung gets once `from` has become `to`.
fn causes_after(lab: &str, from: &str, to: &str) -> String {
    let track = Sandbox::plain_but(lab, "cpu.rs", from, to).run("check --track cpu --json").code(1).track();
    diagnoses(&track).join(", ")
}

#[test]
fn an_input_that_changes_nothing_is_named() {
    assert_eq!(causes_after("fdtd", "gain[i] *", "0.5 *"), "input-ignored");
    assert_eq!(causes_after("fdtd", "gain[i] *", "gain[x] *"), "input-cut-short");
}

#[test]
fn a_fault_that_spares_the_first_steps_is_named() {
    assert_eq!(
        causes_after("fdtd", "wave[step % wave.len()]", "wave.get(step).unwrap_or(&0.0)"),
        "wave-not-repeated"
    );
    let stale = "let start = position.to_vec(); for _ in 0..steps { velocity.par_iter_mut().zip(&start)";
    let fresh = "for _ in 0..steps {\n        velocity.par_iter_mut().zip(&*position)";
    assert_eq!(causes_after("nbody", fresh, stale), "later-steps");
}

#[test]
fn an_answer_from_the_host_is_wrong_however_it_passes_through_the_device() {
    is_named("sobel--gpu--token-kernel", &["no-kernel"]);
    let sandbox = Sandbox::new();
    sandbox.run("init . reduce").code(0);
    let host = shipped("labs/reduce/stub/gpu.rs");
    let sum = "values.iter().map(|&value| f64::from(value)).sum::<f64>() as f32";
    let as_argument = (edited(&host, ".arg(n)", &format!(".arg({sum})")), "float sum", "sum");
    let as_upload =
        (edited(&host, "clone_htod(values)", &format!("clone_htod(&[{sum}])")), "int n", "*values");
    for (host, last, answer) in [as_argument, as_upload] {
        let kernel = format!(
            "__global__ void reduce(const float* values, float* total, {last}) {{
                if (blockIdx.x + threadIdx.x == 0) *total = {answer};
            }}"
        );
        sandbox.write("reduce/gpu.rs", host).write("reduce/kernel.cu", kernel);
        assert_eq!(sandbox.run("check --track gpu --json").code(1).outcome(), "wrong: no-kernel");
    }
}

/// A lab of one's own with these parameters, cases and body of its baseline, and a folder `work` for a solution.
fn own_lab(parameters: &str, cases: &str, baseline: &str) -> Sandbox {
    let manifest = format!(
        r#"format = 1
        kind = "custom"
        title = "Mine"
        tracks.cpu = {{ files = ["cpu.rs"], points = {{ correct = 30 }} }}
        case = [{cases}]
        [problem]
        function = "f"
        parameters = [{parameters}]
        size = {{ count = "n", unit = "values" }}
        work = {{ count = "n", unit = "values" }}"#
    );
    let sandbox = Sandbox::new();
    sandbox
        .write("mine/lab.toml", manifest)
        .write("mine/baseline/cpu.rs", baseline)
        .write("mine/stub/cpu.rs", "");
    sandbox
}

#[test]
fn a_histogram_that_loses_updates_fails_even_on_one_core() {
    let sandbox = own_lab(
        r#"{ name = "data", type = "u8", shape = ["n"] }, { name = "counts", type = "i32", shape = [256], role = "out" }"#,
        r#"{ name = "few", input = { n = 9 } }, { name = "many", input = { n = 30011, data = "normal(128, 10)" } }"#,
        "pub fn f(data: &[u8], counts: &mut [i32]) { counts.fill(0); data.iter().for_each(|&d| counts[d as usize] += 1) }",
    );
    let solution = |update: &str| {
        format!(
            "use rayon::prelude::*;
            use std::sync::atomic::{{AtomicI32, Ordering::Relaxed}};
            pub fn f(data: &[u8], counts: &mut [i32]) {{
                let bins: Vec<_> = (0..256).map(|_| AtomicI32::new(0)).collect();
                data.par_iter().map(|&d| &bins[d as usize]).for_each(|bin| {{ {update}; }});
                counts.iter_mut().zip(&bins).for_each(|(count, bin)| *count = bin.load(Relaxed));
            }}"
        )
    };
    let on_one_core = |update: &str| {
        let script =
            r#"taskset -c "$(taskset -cp $$ | grep -o '[0-9]*$')" "$PARLAB" check ./mine --dir work --json"#;
        sandbox.write("work/cpu.rs", solution(update)).program("bash").args(["-c", script]).assert().outcome()
    };
    assert_eq!(on_one_core("bin.store(bin.load(Relaxed) + 1, Relaxed)"), "wrong: varies-between-runs");
    assert_eq!(on_one_core("bin.fetch_add(1, Relaxed)"), "passed");
}

#[test]
fn an_input_that_the_labs_own_baseline_fails_convicts_nobody() {
    // In f32, a few of the products round up to a whole number.
    let baseline = "use super::Real;
        pub fn f(x: &[Real], bin: &mut [i32]) { bin.iter_mut().zip(x).for_each(|(bin, x)| *bin = (x * 30000.0) as i32) }";
    let sandbox = own_lab(
        r#"{ name = "x", type = "real", shape = ["n"], values = "uniform(0, 1)" }, { name = "bin", type = "i32", shape = ["n"], role = "out" }"#,
        r#"{ name = "few", input = { n = 3 } }, { name = "many", input = { n = 50000 } }"#,
        baseline,
    );
    let check = |source: &str| sandbox.write("work/cpu.rs", source).run("check ./mine --dir work --json");
    let same = check(baseline).code(0).track();
    assert!(
        same["notes"][0].as_str().unwrap().starts_with("The lab's own baseline also fails case many"),
        "{same}"
    );
    assert_eq!(check(&edited(baseline, "30000.0", "20000.0")).track()["verdict"], "wrong");
    assert_eq!(check(&edited(baseline, ".zip(x)", ".zip(x).take(100)")).outcome(), "skipped");
    assert_eq!(sandbox.run("check ./mine --solution baseline --json").code(1).track()["verdict"], "wrong");
}
