use super::method::{HONEST, honest};
use super::mistakes::Mistake;
use super::*;

fn system(shape: &str, bodies: usize, steps: usize, precision: Precision, seed: u64) -> System {
    let mut recipe = Settings::default()
        .with_text("shape", shape)
        .with("bodies", bodies as f64)
        .with("steps", steps as f64);
    if shape == "lattice" {
        recipe = recipe.with_text("masses", "equal");
    }
    if steps > 1 {
        recipe = recipe.with("dt", 0.01);
    }
    System::of(&NBody.generate(&recipe, precision, seed).unwrap())
}

fn ratio(system: &System, got: &State) -> f64 {
    let rounded = State::of(&got.to_values(system.precision));
    judge::judge(system, &rounded, &Tolerance::default(), 7).ratio()
}

#[test]
fn every_honest_order_passes_one_step_of_every_shape() {
    for precision in [Precision::F32, Precision::F64] {
        for (shape, bodies) in [
            ("plummer", 1),
            ("plummer", 2),
            ("plummer", 257),
            ("galaxies", 300),
            ("lattice", 27),
            ("lattice", 4096),
        ] {
            let system = system(shape, bodies, 1, precision, bodies as u64);
            for method in HONEST {
                let ratio = ratio(&system, &honest(&system, method, &[1])[0]);
                assert!(ratio < 0.6, "{shape} {bodies} {precision} {method:?}: {ratio}");
            }
        }
    }
}

#[test]
fn a_large_lattice_passes_despite_its_biased_rounding() {
    let system = system("lattice", 13_824, 1, Precision::F32, 1);
    for method in [HONEST[0], HONEST[5]] {
        let ratio = ratio(&system, &honest(&system, method, &[1])[0]);
        assert!(ratio < 0.6, "{method:?}: {ratio}");
    }
}

#[test]
fn the_baseline_passes_while_the_band_is_narrow_and_after() {
    for steps in [1, 20, 3000] {
        let system = system("plummer", 24, steps, Precision::F32, 3);
        let narrow =
            |vectors: &[[f64; 3]]| vectors.iter().map(|vector| vector.map(|x| x as Real)).collect::<Vec<_>>();
        let wide = |vectors: &[[Real; 3]]| vectors.iter().map(|vector| vector.map(f64::from)).collect();
        let (mut position, mut velocity) = (narrow(&system.start.position), narrow(&system.start.velocity));
        let mass: Vec<Real> = system.mass.iter().map(|&mass| mass as Real).collect();
        baseline::simulate(&mass, &mut position, &mut velocity, steps, system.dt as Real, system.eps as Real);
        let judgement = judge::judge(
            &system,
            &State { position: wide(&position), velocity: wide(&velocity) },
            &Tolerance::default(),
            0,
        );
        assert!(judgement.passed(), "{steps}: {judgement:?}");
        assert_eq!(judgement.checked, if steps == 3000 { 2 } else { 6 * 24 });
    }
}

#[test]
fn a_chaotic_run_still_fails_if_it_loses_momentum() {
    let system = system("plummer", 24, 3000, Precision::F32, 3);
    assert!(ratio(&system, &Mistake::WithoutLast.alone().simulate(&system)) > 100.0);
}

#[test]
fn one_nan_fails_even_in_a_body_that_is_not_sampled() {
    let system = system("plummer", 3000, 1, Precision::F32, 5);
    let right = honest(&system, HONEST[0], &[1]).remove(0);
    for body in (100..3000).step_by(700) {
        let mut got = right.clone();
        got.velocity[body][1] = f64::NAN;
        assert_eq!(ratio(&system, &got), f64::INFINITY);
    }
}

#[test]
fn any_one_body_of_many_that_is_left_out_or_slightly_off_fails() {
    for (shape, precision) in
        [("plummer", Precision::F32), ("galaxies", Precision::F64), ("lattice", Precision::F32)]
    {
        let system = system(shape, 8000, 1, precision, 5);
        let right = honest(&system, HONEST[0], &[1]).remove(0);
        let guide = honest(&system, HONEST[5], &[1]).remove(0);
        let misled = judge::judge_beside(&system, &right, Some(&system.start), &Tolerance::default(), 7);
        assert!(misled.passed(), "{shape}: a wrong guide convicts nobody");
        let honest = ratio(&system, &right);
        assert!(honest < 0.6, "{shape}: {honest}");
        for body in (100..8000).step_by(2700) {
            // Either way, the body moves as its velocity says.
            let with_velocity = |velocity| {
                let mut got = right.clone();
                got.velocity[body] = velocity;
                got.position[body] =
                    super::system::plus_scaled(system.start.position[body], velocity, system.dt);
                got
            };
            let [x, y, z] = right.velocity[body];
            let nudge = 2e-3 * (system.total_pull(body) * system.dt + y.abs());
            for got in [with_velocity(system.start.velocity[body]), with_velocity([x, y + nudge, z])] {
                for guide in [None, Some(&guide)] {
                    let judgement = judge::judge_beside(&system, &got, guide, &Tolerance::default(), 7);
                    assert!(!judgement.passed(), "{shape}, body {body}");
                    assert!(judgement.worst.unwrap().place.starts_with(&format!("body {body},")));
                }
            }
        }
    }
}

#[test]
fn a_body_that_pulls_on_no_other_is_missed_by_its_neighbours() {
    let system = system("plummer", 16_384, 1, Precision::F32, 5);
    let mut without = system.clone();
    without.mass[9000] = 0.0;
    assert!(ratio(&system, &honest(&without, HONEST[0], &[1])[0]) > 10.0);
}

#[test]
fn doing_nothing_drifting_and_dropping_a_body_fail_by_a_wide_margin() {
    for bodies in [2, 257, 1031] {
        let system = system("plummer", bodies, 1, Precision::F32, 9);
        for got in [
            system.start.clone(),
            Mistake::NoForce.alone().simulate(&system),
            Mistake::WithoutLast.alone().simulate(&system),
        ] {
            assert!(ratio(&system, &got) > 50.0, "{bodies}");
        }
    }
}

#[test]
fn a_flat_tolerance_replaces_the_derived_one() {
    let system = system("plummer", 5, 1, Precision::F32, 1);
    let got = honest(&system, HONEST[0], &[1]).remove(0);
    let passes = |got: &State, tolerance| judge::judge(&system, got, &tolerance, 0).passed();
    assert!(!passes(&got, Tolerance { ulps: Some(0.0), ..Tolerance::default() }));
    assert!(passes(
        &Mistake::NoForce.alone().simulate(&system),
        Tolerance { abs: Some(100.0), ..Tolerance::default() }
    ));
}

#[test]
fn a_plummer_sphere_has_the_standard_energy() {
    let system = system("plummer", 4000, 1, Precision::F64, 2);
    let energy = system.energy(&system.start);
    assert!((energy + 0.25).abs() < 0.02, "{energy}");
}

#[test]
fn the_oracle_of_a_few_bodies_agrees_with_that_of_all_across_its_pieces() {
    for (precision, count) in [(Precision::F32, 8200), (Precision::F64, 300)] {
        let system = system("plummer", count, 1, precision, 3);
        let all = super::method::oracle(&system, &[1]).remove(0);
        let bodies: Vec<usize> = (0..count).rev().step_by(count / 20).collect();
        let (few, total_pulls) = super::sampled::oracle_step(&system, &bodies);
        let of = |vectors: &[[f64; 3]]| bodies.iter().map(|&body| vectors[body]).collect();
        assert!(few.gap(&State { position: of(&all.position), velocity: of(&all.velocity) }) < 1e-14);
        for (&body, total_pull) in bodies.iter().zip(total_pulls) {
            assert!((total_pull / system.total_pull(body) - 1.0).abs() < 1e-12, "body {body}");
        }
    }
}

#[test]
fn a_stored_seed_gives_the_same_large_cluster_as_one_thread_drew() {
    let start = system("plummer", 20_000, 1, Precision::F64, 1).start;
    let last = State { position: start.position[19_999..].into(), velocity: start.velocity[19_999..].into() };
    let position = vec![[-0.085_113_768_057, -0.216_362_821_024, -1.565_015_331_603]];
    let velocity = vec![[-0.035_856_366_862, -0.496_383_081_888, 0.067_174_949_770]];
    assert!(last.gap(&State { position, velocity }) < 1e-11, "{last:?}");
}
