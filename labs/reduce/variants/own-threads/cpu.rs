//! A thread for each part, which adds its sum to the total under a lock, in whatever order they finish.

pub fn reduce(values: &[f32], total: &mut [f32]) {
    let sum = std::sync::Mutex::new(0.0);
    std::thread::scope(|scope| {
        for part in values.chunks(values.len().div_ceil(rayon::current_num_threads())) {
            scope.spawn(|| {
                let own: f32 = part.iter().sum();
                *sum.lock().unwrap() += own;
            });
        }
    });
    total[0] = sum.into_inner().unwrap();
}
