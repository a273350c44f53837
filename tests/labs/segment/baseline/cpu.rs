use super::Real;
pub fn segment(img: &[Real], rect: &mut [i32], ny: usize, nx: usize) {
    let w = nx + 1;
    let mut s = vec![0f64; w * (ny + 1)];
    for y in 0..ny {
        for x in 0..nx {
            s[(y + 1) * w + x + 1] =
                img[y * nx + x] as f64 + s[y * w + x + 1] + s[(y + 1) * w + x] - s[y * w + x];
        }
    }
    let (all, total) = ((nx * ny) as f64, s[ny * w + nx]);
    let best = (1..ny + 1)
        .into_iter()
        .map(|h| {
            let mut best = (-1.0, [0; 4]);
            for d in 1..=nx {
                let area = (h * d) as f64;
                if area == all {
                    continue;
                }
                for y in 0..=ny - h {
                    for x in 0..=nx - d {
                        let i = s[(y + h) * w + x + d] - s[y * w + x + d] - s[(y + h) * w + x] + s[y * w + x];
                        let gain = i * i / area + (total - i) * (total - i) / (all - area);
                        if gain > best.0 {
                            best = (gain, [y as i32, x as i32, (y + h) as i32, (x + d) as i32]);
                        }
                    }
                }
            }
            best
        })
        .min_by(|a, b| b.0.total_cmp(&a.0))
        .unwrap();
    rect.copy_from_slice(&best.1);
}
