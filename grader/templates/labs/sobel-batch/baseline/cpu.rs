//! The definition, on one thread. It is timed as the baseline, and gives the answers.

/// Across the direction of each gradient. Sobel's are 1, 2, 1, and Scharr's are 3, 10, 3.
const WEIGHTS: [i32; 3] = [1, 2, 1];

fn edges(input: &[u8], output: &mut [u8], [width, height]: [i32; 2]) {
    let at =
        |x: i32, y: i32| i32::from(input[(y.clamp(0, height - 1) * width + x.clamp(0, width - 1)) as usize]);
    output.chunks_mut(width as usize).enumerate().for_each(|(y, row)| {
        for (x, pixel) in (0..).zip(row) {
            let across = |change: &dyn Fn(i32) -> i32| {
                (-1..=1).zip(WEIGHTS).map(|(d, weight)| weight * change(d)).sum::<i32>()
            };
            let gx = across(&|d| at(x + 1, y as i32 + d) - at(x - 1, y as i32 + d));
            let gy = across(&|d| at(x + d, y as i32 + 1) - at(x + d, y as i32 - 1));
            *pixel = ((gx * gx + gy * gy) as f32).sqrt().round().min(255.0) as u8;
        }
    });
}

pub fn sobel_batch(input: &[u8], mut output: &mut [u8], sizes: &[[i32; 2]], starts: &[i32]) {
    let mut images = Vec::new();
    for (&size, &start) in sizes.iter().zip(starts) {
        let own;
        (own, output) = output.split_at_mut((size[0] * size[1]) as usize);
        images.push((&input[start as usize..], own, size));
    }
    images.into_iter().for_each(|(input, output, size)| edges(input, output, size));
}
