//! Each task returns a vector of its own, and `collect` keeps them in order.

use rayon::prelude::*;

pub fn sobel_batch(input: &[u8], output: &mut [u8], sizes: &[[i32; 2]]) {
    let lens = sizes.iter().map(|&[width, height]| (width * height) as usize);
    let starts: Vec<usize> = lens.scan(0, |end, len| Some(std::mem::replace(end, *end + len))).collect();
    let one = |(&[width, height], &start): (&[i32; 2], &usize)| {
        let mut edges = vec![0; (width * height) as usize];
        filter(&input[start..][..edges.len()], &mut edges, width as usize);
        edges
    };
    let all: Vec<Vec<u8>> = sizes.par_iter().zip(&starts).map(one).collect();
    output.copy_from_slice(&all.concat());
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
