use super::window::Image;

pub fn strength(image: &Image, x: isize, y: isize) -> u8 {
    let at = |dx, dy| image.at(x + dx, y + dy);
    let across = at(1, -1) + 2 * at(1, 0) + at(1, 1) - at(-1, -1) - 2 * at(-1, 0) - at(-1, 1);
    let down = at(-1, 1) + 2 * at(0, 1) + at(1, 1) - at(-1, -1) - 2 * at(0, -1) - at(1, -1);
    f64::from(across * across + down * down).sqrt().round().min(255.0) as u8
}
