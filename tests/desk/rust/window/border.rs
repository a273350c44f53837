pub fn nearest(place: isize, size: usize) -> usize {
    place.clamp(0, size as isize - 1) as usize
}
