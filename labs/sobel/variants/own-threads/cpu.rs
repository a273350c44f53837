//! Threads from the standard library, and weight tables with the opposite signs.

const WEIGHTS: [[i32; 3]; 3] = [[1, 0, -1], [2, 0, -2], [1, 0, -1]];

pub fn sobel(input: &[u8], output: &mut [u8], width: usize, height: usize) {
    let pixel = |index: usize| {
        let (mut gx, mut gy) = (0, 0);
        for (row, column) in (0..9).map(|tap| (tap / 3, tap % 3)) {
            let (x, y) = ((index % width + column).clamp(1, width), (index / width + row).clamp(1, height));
            let value = i32::from(input[(y - 1) * width + x - 1]);
            (gx, gy) = (gx + WEIGHTS[row][column] * value, gy + WEIGHTS[column][row] * value);
        }
        f64::from(gx).hypot(f64::from(gy)).round() as u8
    };
    let share = output.len().div_ceil(3);
    std::thread::scope(|scope| {
        for (start, part) in (0..).step_by(share).zip(output.chunks_mut(share)) {
            scope.spawn(move || (start..).zip(part).for_each(|(index, out)| *out = pixel(index)));
        }
    });
}
