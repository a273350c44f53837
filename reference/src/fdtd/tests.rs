use std::f64::consts::PI;

use super::grid::{Form, Grid, Window, fields_of, oracle, values_of, variant};
use super::scene::COURANT;
use super::*;

const PRECISIONS: [Precision; 2] = [Precision::F32, Precision::F64];

fn recipe(scene: &str, width: usize, height: usize, steps: usize) -> Settings {
    let sizes = [("width", width), ("height", height), ("steps", steps)];
    sizes.into_iter().fold(Settings::default().with_text("scene", scene), |recipe, (name, size)| {
        recipe.with(name, size as f64)
    })
}

fn honest(inputs: &Values, form: Form) -> Values {
    values_of(&variant(inputs, &[inputs.count("steps")], form)[0], inputs.precision().unwrap())
}

/// The radians a step at which a cavity's mode swings, from the times at which `ez` in one cell passes zero.
fn measured_frequency(width: usize, height: usize, (across, down): (usize, usize)) -> f64 {
    let recipe = recipe("cavity", width, height, 0).with("mode_x", across as f64).with("mode_y", down as f64);
    let inputs = Fdtd.generate(&recipe, Precision::F32, 1).unwrap();
    let steps: Vec<_> = (0..12 * width).collect();
    let trace: Vec<f64> =
        oracle(&inputs, &Window::whole(&inputs), &steps).iter().map(|[ez, ..]| ez[2 * width + 2]).collect();
    let crossings = trace.windows(2).enumerate().filter(|(_, pair)| pair[0] * pair[1] < 0.0);
    let times: Vec<f64> = crossings.map(|(step, pair)| step as f64 + pair[0] / (pair[0] - pair[1])).collect();
    PI * (times.len() - 1) as f64 / (times[times.len() - 1] - times[0])
}

#[test]
fn a_cavity_rings_at_its_analytic_resonance_to_second_order() {
    for mode in [(1, 1), (2, 1), (3, 2)] {
        let error = |width: usize, height: usize| {
            let analytic = COURANT * PI * (mode.0 as f64 / width as f64).hypot(mode.1 as f64 / height as f64);
            (measured_frequency(width, height, mode) / analytic - 1.0).abs()
        };
        let (coarse, fine) = (error(30, 20), error(60, 40));
        assert!(fine < 4e-4, "{mode:?}: {fine}");
        assert!((3.5..4.5).contains(&(coarse / fine)), "{mode:?}: {coarse} and {fine}");
    }
}

#[test]
fn a_cavity_keeps_its_energy_and_an_open_scene_claims_none() {
    let inputs = Fdtd.generate(&recipe("cavity", 24, 16, 2000), Precision::F64, 1).unwrap();
    let drifts = Fdtd.drifts(&inputs, &honest(&inputs, Form::Plain));
    assert!(drifts[0].1 < 1e-13, "{drifts:?}");
    let inputs = Fdtd.generate(&recipe("double-slit", 24, 16, 5), Precision::F64, 1).unwrap();
    assert_eq!(Fdtd.drifts(&inputs, &honest(&inputs, Form::Plain)), []);
}

#[test]
fn the_slits_make_a_bright_fringe_between_dark_ones_where_the_paths_differ_by_half_a_wave() {
    let inputs = Fdtd.generate(&recipe("double-slit", 300, 300, 0), Precision::F32, 1).unwrap();
    let column = 170;
    let steps = Vec::from_iter(500..530);
    let history = oracle(&inputs, &Window::whole(&inputs), &steps);
    let brightness = |y: usize| history.iter().map(|[ez, ..]| ez[y * 300 + column].powi(2)).sum::<f64>();
    let darkest = (120..150).min_by(|&a, &b| brightness(a).total_cmp(&brightness(b))).unwrap();
    // The slits are 27 cells from the axis, in a wall that ends at x = 101, and a wave is 18 cells long.
    let path = |slit: f64| (column as f64 - 101.0).hypot(darkest as f64 - slit);
    assert!((path(177.0) - path(123.0) - 9.0).abs() < 1.0, "{darkest}");
    assert!(brightness(150) > 10.0 * brightness(darkest));
}

#[test]
fn honest_forms_stay_under_a_quarter_of_the_limit() {
    let scenes = [
        ("noise", 1, 1, 1),
        ("noise", 37, 19, 1),
        ("noise", 37, 19, 40),
        ("cavity", 24, 16, 3000),
        ("double-slit", 60, 48, 300),
    ];
    for ((scene, width, height, steps), precision) in
        scenes.into_iter().flat_map(|scene| PRECISIONS.map(|precision| (scene, precision)))
    {
        for seed in 0..3 {
            let inputs = Fdtd.generate(&recipe(scene, width, height, steps), precision, seed).unwrap();
            for form in Form::ALL {
                let ratio = Fdtd.judge(&inputs, &honest(&inputs, form), &Tolerance::default(), seed).ratio();
                assert!(ratio < 0.25, "{scene}, {steps} steps, {precision}, {form:?}: {ratio}");
            }
        }
    }
}

#[test]
fn the_baseline_is_the_plain_form_to_the_last_bit() {
    for (width, height) in [(1, 1), (1, 5), (5, 1), (7, 4)] {
        let inputs = Fdtd.generate(&recipe("noise", width, height, 9), Precision::F32, 1).unwrap();
        let Grid { fields: [mut ez, mut hx, mut hy], keep, gain, wave, .. } =
            Grid::<f32>::of(&inputs, &Window::whole(&inputs));
        let wave: Vec<f32> = wave.into_iter().map(|kick| kick as f32).collect();
        baseline::simulate(
            &mut ez,
            &mut hx,
            &mut hy,
            &keep,
            &gain,
            &wave,
            inputs.count("source"),
            width,
            height,
            9,
        );
        assert_eq!(
            [ez, hx, hy].map(|field| Array::F32(field).to_f64()),
            fields_of(&honest(&inputs, Form::Plain))
        );
    }
}

#[test]
fn any_one_wrong_value_of_a_large_grid_fails() {
    let (width, height) = (1100, 901);
    let tolerance = Tolerance::default();
    for precision in [Precision::F32, Precision::F64] {
        let inputs = Fdtd.generate(&recipe("noise", width, height, 5), precision, 1).unwrap();
        let right = fields_of(&honest(&inputs, Form::Distributed));
        let judge = |field: usize, (x, y): (usize, usize), by: f64| {
            let mut fields = right.clone();
            fields[field][y * width + x] += by;
            Fdtd.judge(&inputs, &values_of(&fields, precision), &tolerance, 7)
        };
        let judgement = judge(0, (0, 0), 0.0);
        assert!(judgement.passed() && judgement.checked < width * height / 10);
        let limit = judgement.worst.unwrap().limit;
        assert!(judge(0, (777, 333), 0.7 * limit).passed());
        for (field, (x, y), by) in [
            (0, (777, 333), 1.3 * limit),
            (1, (191, 384), -1.3 * limit),
            (2, (1099, 500), 1.0),
            (1, (600, 900), f64::NAN),
        ] {
            let judgement = judge(field, (x, y), by);
            let place = format!("{} at x = {x}, y = {y}", FIELDS[field]);
            assert_eq!((judgement.wrong, judgement.worst.unwrap().place), (1, place));
        }
    }
}

#[test]
fn the_screen_is_the_definition_to_the_last_bit() {
    for (width, height, steps) in [(1, 500, 3), (500, 1, 3), (385, 200, 0), (400, 390, 24), (300, 290, 40)] {
        let inputs = Fdtd.generate(&recipe("noise", width, height, steps), Precision::F32, 2).unwrap();
        let found = super::screen::suspects(&inputs, &honest(&inputs, Form::Plain), |_| 0.0);
        assert!(found.is_empty(), "{width} x {height}, {steps} steps: {found:?}");
    }
}

#[test]
fn a_run_that_is_resumed_ends_where_an_unbroken_one_does() {
    let generate = |steps| Fdtd.generate(&recipe("noise", 9, 8, steps), Precision::F32, 1).unwrap();
    let second = resume(&generate(10), &honest(&generate(10), Form::Plain));
    assert!(honest(&second, Form::Plain).same_bits(&honest(&generate(20), Form::Plain)));
}
