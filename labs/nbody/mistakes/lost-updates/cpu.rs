//! Threads add to shared velocities with a load and then a store, so one's addition can undo another's.
//!
//! Diagnosis: varies-between-runs

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use super::Real;

pub fn simulate(
    mass: &[Real],
    position: &mut [[Real; 3]],
    velocity: &mut [[Real; 3]],
    steps: usize,
    dt: Real,
    eps: Real,
) {
    for _ in 0..steps {
        let shared: Vec<_> =
            velocity.as_flattened().iter().map(|&v| AtomicU64::new((v as f64).to_bits())).collect();
        position.par_iter().zip(mass).for_each(|(there, m)| {
            let before: Vec<f64> = shared.iter().map(|v| f64::from_bits(v.load(Relaxed))).collect();
            // Lets the other threads in, so that the race shows on one core too.
            std::thread::sleep(std::time::Duration::from_micros(50));
            for (i, here) in position.iter().enumerate() {
                let d = [0, 1, 2].map(|k| there[k] - here[k]);
                let kick = m * dt * (d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + eps * eps).powf(-1.5);
                (0..3).for_each(|k| {
                    shared[3 * i + k].store((before[3 * i + k] + (d[k] * kick) as f64).to_bits(), Relaxed)
                });
            }
        });
        for ((x, v), sum) in
            position.as_flattened_mut().iter_mut().zip(velocity.as_flattened_mut()).zip(shared)
        {
            *v = f64::from_bits(sum.into_inner()) as Real;
            *x += *v * dt;
        }
    }
}
