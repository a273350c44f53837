//! The FDTD lab: a user's own scenes, and CPU beside GPU. `parlab selftest` covers its verdicts.

use std::f64::consts::PI;

use parlab_reference::Precision;
use parlab_reference::formats::image::Gray;
use parlab_reference::formats::npy::Npy;

use crate::support::{AssertExt, Sandbox};

fn arrays(sandbox: &Sandbox, path: &str) -> Npy {
    Npy::decode(&std::fs::read(sandbox.path(path)).unwrap()).unwrap()
}

/// A metal wall with a gap, and a block of glass behind it.
fn with_drawing() -> Sandbox {
    let sandbox = Sandbox::new();
    let width = 150;
    let height = 40;
    let gray = |i: usize| match (i % width, i / width) {
        (30, ..17 | 24..) => 0,
        (40..60, 10..30) => 128,
        _ => 255,
    };
    let drawing = Gray { width, height, pixels: (0..width * height).map(gray).collect() };
    sandbox.write("in.png", drawing.encode("png").unwrap());
    sandbox
}

#[test]
fn a_cavity_is_upside_down_after_half_of_its_analytic_period() {
    // Light crosses half a cell a step, so this mode's period is 2 / (0.5 sqrt(1/40^2 + 1/30^2)) = 96 steps.
    let sandbox = Sandbox::new();
    let width = 40;
    let height = 30;
    let plane = |value: fn(f64, f64) -> f64| {
        (0..width * height).map(move |i| value((i % width) as f64, (i / width) as f64))
    };
    let planes: [fn(f64, f64) -> f64; 5] = [
        |x, y| (PI * x / 40.0).sin() * (PI * y / 30.0).sin(),
        |_, _| 0.0,
        |_, _| 0.0,
        |_, _| 1.0,
        |x, y| if x * y == 0.0 { 0.0 } else { 0.25 },
    ];
    let before = Npy { shape: vec![5, height, width], numbers: planes.into_iter().flat_map(plane).collect() };
    sandbox.write("box.npy", before.encode(Precision::F64));
    for track in ["cpu", "gpu"] {
        sandbox
            .run(&format!("run fdtd box.npy -o out.npy --steps 48 --set amplitude=0 --track {track}"))
            .code(0);
        let after = arrays(&sandbox, "out.npy").numbers;
        assert!((0..width * height).all(|i| (after[i] + before.numbers[i]).abs() < 1e-3), "{track}");
    }
}

#[test]
fn a_run_carries_on_from_its_own_output_and_can_end_in_a_picture() {
    let sandbox = with_drawing();
    let whole = sandbox.run("run fdtd in.png -o whole.npy --steps 200 --json").code(0).json();
    assert!(whole["largest_ez"].as_f64() > Some(0.01));
    sandbox.run("run fdtd in.png -o first.npy --steps 77").code(0);
    sandbox.run("run fdtd first.npy -o second.npy --steps 123 --set first_step=77").code(0);
    assert_eq!(arrays(&sandbox, "second.npy"), arrays(&sandbox, "whole.npy"));

    sandbox.run("run fdtd whole.npy -o out.png --steps 0").code(0);
    let picture = Gray::decode(&std::fs::read(sandbox.path("out.png")).unwrap()).unwrap();
    // Metal is black, and the waves have not reached the far end.
    assert_eq!((picture.width, picture.pixels[30], picture.pixels[149]), (150, 0, 255));
}

/// No case that the simulator runs is wide enough for two strips in both precisions, nor has the source at a seam.
#[test]
fn the_gpu_reference_follows_the_plain_cpu_rung_across_its_strips() {
    let sandbox = with_drawing();
    let run = |name: &str, flags: &str| {
        let source = "--set source_x=111 --set source_y=15";
        sandbox.run(&format!("run fdtd in.png -o {name} --steps 27 {source} {flags}")).code(0);
        arrays(&sandbox, name).numbers
    };
    let plain = run("plain.npy", "--solution plain");
    for (precision, limit) in [("f32", 1e-5), ("f64", 1e-13)] {
        let tiled = run("tiled.npy", &format!("--track gpu --precision {precision}"));
        assert!(plain.iter().zip(tiled).all(|(plain, tiled)| (plain - tiled).abs() < limit), "{precision}");
    }
}

#[test]
fn unusable_scenes_and_options_are_refused_with_their_cause() {
    let sandbox = with_drawing();
    let cell =
        |numbers: [f64; 5]| Npy { shape: vec![5, 1, 1], numbers: numbers.to_vec() }.encode(Precision::F64);
    sandbox.write("unstable.npy", cell([0.0, 0.0, 0.0, 1.0, 0.6])).write("nan.npy", cell([f64::NAN; 5]));
    sandbox.write("cut.npy", &cell([0.0; 5])[..140]).write("notes.txt", "hello");
    sandbox.write("flat.npy", Npy { shape: vec![2, 2], numbers: vec![0.0; 4] }.encode(Precision::F32));
    let calls = [
        "in.png",
        "in.png --steps 1 --dt 0.1",
        "in.png --steps 1 --set perod=20",
        "in.png --steps 1 --set period=slow",
        "in.png --steps 1 --set source_x=150",
        "unstable.npy --steps 1",
        "nan.npy --steps 1",
        "cut.npy --steps 1",
        "flat.npy --steps 1",
        "notes.txt --steps 1",
    ];
    let refusal =
        |call| format!("{call}\n  {}", sandbox.run(&format!("run fdtd {call} -o out.png")).code(2).error());
    insta::assert_snapshot!(calls.map(refusal).concat());
    assert!(!sandbox.path("out.png").exists());
}

#[test]
fn cpu_and_gpu_differ_in_the_last_bit_and_stay_together() {
    let report = Sandbox::new().run("diverge fdtd --solution plain --steps 300 --json").code(0).json();
    assert_eq!(report["verdict"], "rounding");
    assert_eq!(report["causes"], serde_json::json!(["fused-multiply-add"]));
    for solution in report["trajectory"]["paths"].as_array().unwrap() {
        let last = solution["errors"].as_array().unwrap().last().unwrap();
        assert!(last.as_f64().unwrap() < 1e-14, "{solution}");
    }
}
