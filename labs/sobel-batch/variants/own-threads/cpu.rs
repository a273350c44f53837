//! Threads of its own, which take images from a queue, the largest first.

use std::sync::Mutex;

pub fn sobel_batch(input: &[u8], output: &mut [u8], sizes: &[[i32; 2]]) {
    let mut queue = images(input, output, sizes);
    queue.sort_by_key(|(image, ..)| image.len());
    let queue = Mutex::new(queue);
    let next = || queue.lock().unwrap().pop();
    std::thread::scope(|scope| {
        for _ in 0..rayon::current_num_threads() {
            scope.spawn(|| {
                std::iter::from_fn(next).for_each(|(image, edges, width)| filter(image, edges, width))
            });
        }
    });
}

/// Each image's pixels, the room for its edges, and its width.
fn images<'a>(
    mut input: &'a [u8],
    mut output: &'a mut [u8],
    sizes: &[[i32; 2]],
) -> Vec<(&'a [u8], &'a mut [u8], usize)> {
    let next = |&[width, height]: &[i32; 2]| {
        let len = (width * height) as usize;
        Some((input.split_off(..len)?, output.split_off_mut(..len)?, width as usize))
    };
    sizes.iter().map_while(next).collect()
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
