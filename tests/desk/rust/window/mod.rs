mod border;

pub struct Image<'a> {
    pub pixels: &'a [u8],
    pub width: usize,
    pub height: usize,
}

impl Image<'_> {
    pub fn at(&self, x: isize, y: isize) -> i32 {
        let index = border::nearest(y, self.height) * self.width + border::nearest(x, self.width);
        i32::from(self.pixels[index])
    }
}
