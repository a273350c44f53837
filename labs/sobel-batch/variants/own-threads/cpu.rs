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
    let last = |len: usize| len as isize - 1;
    for (index, pixel) in edges.iter_mut().enumerate() {
        let (x, y) = ((index % width) as isize, (index / width) as isize);
        let row = |dy: isize| (y + dy).clamp(0, last(image.len() / width)) as usize * width;
        let at = |dx: isize, dy| f32::from(image[row(dy) + (x + dx).clamp(0, last(width)) as usize]);
        let gx = at(1, -1) + 2.0 * at(1, 0) + at(1, 1) - at(-1, -1) - 2.0 * at(-1, 0) - at(-1, 1);
        let gy = at(-1, 1) + 2.0 * at(0, 1) + at(1, 1) - at(-1, -1) - 2.0 * at(0, -1) - at(1, -1);
        *pixel = (gx * gx + gy * gy).sqrt().round() as u8;
    }
}
