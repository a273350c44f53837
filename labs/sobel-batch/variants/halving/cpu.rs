//! Cuts the batch in two with `rayon::join`, until one image is left.

pub fn sobel_batch(input: &[u8], output: &mut [u8], sizes: &[[i32; 2]]) {
    if let [[width, _]] = *sizes {
        return filter(input, output, width as usize);
    }
    let (first, second) = sizes.split_at(sizes.len() / 2);
    let cut = first.iter().map(|&[width, height]| (width * height) as usize).sum();
    let (front, back) = output.split_at_mut(cut);
    rayon::join(|| sobel_batch(&input[..cut], front, first), || sobel_batch(&input[cut..], back, second));
}

fn filter(image: &[u8], edges: &mut [u8], width: usize) {
    let rows: Vec<_> = image.chunks(width).collect();
    for (y, edges) in edges.chunks_mut(width).enumerate() {
        let [up, middle, down] = [y.saturating_sub(1), y, (y + 1).min(rows.len() - 1)].map(|y| rows[y]);
        for (x, pixel) in edges.iter_mut().enumerate() {
            let (left, right) = (x.saturating_sub(1), (x + 1).min(width - 1));
            let across = |row: &[u8]| f32::from(row[right]) - f32::from(row[left]);
            let along = |x: usize| f32::from(down[x]) - f32::from(up[x]);
            let gx = across(up) + 2.0 * across(middle) + across(down);
            let gy = along(left) + 2.0 * along(x) + along(right);
            *pixel = (gx * gx + gy * gy).sqrt().round() as u8;
        }
    }
}
