//! Textures: how memory is looked at through one.

use crate::alu::{Format, LANES};
use crate::ptx::Type;

/// Interpolation has weights of eight bits.
const WEIGHT_STEPS: f64 = 256.0;

/// A texture or surface object.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Texture {
    /// Of its first texel.
    pub address: u64,
    /// What a texel holds.
    pub format: TexelFormat,
    /// Its width, its height, and its depth or its layers; none is 0.
    pub extent: [u32; 3],
    /// The bytes from one row to the next.
    pub pitch: u64,
    /// How coordinates choose a texel.
    pub geometry: TextureGeometry,
    /// For each axis, what lies beyond the edge.
    pub modes: [AddressMode; 3],
    /// Whether it interpolates between texels.
    pub filters: bool,
    /// Whether an integer is read as a fraction of its type's greatest.
    pub reads_fractions: bool,
    /// Whether coordinates run from 0 to 1.
    pub has_normalized_coordinates: bool,
    /// The bits of each channel beyond a border.
    pub border: [u32; 4],
}

/// The channels of a texel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TexelFormat {
    /// What each holds.
    pub kind: TexelKind,
    /// The size of each: 8, 16 or 32.
    pub bits: u32,
    /// 1, 2 or 4.
    pub channels: u32,
}

/// What a channel holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it")]
pub enum TexelKind {
    Signed,
    Unsigned,
    Float,
}

/// The shape of a texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextureGeometry {
    /// Linear memory, which reads as zero beyond its ends.
    Buffer,
    /// Up to three dimensions.
    Plain,
    /// The last coordinate chooses a layer.
    Layered,
    /// Six layers, of which a direction chooses one.
    Cube,
}

/// What lies beyond a texture's edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddressMode {
    /// The texture again.
    Wrap,
    /// Its last texel.
    Clamp,
    /// Its mirror image.
    Mirror,
    /// One colour.
    Border,
}

impl TexelFormat {
    /// The size of a texel.
    pub fn bytes(self) -> u32 {
        self.bits / 8 * self.channels
    }
}

impl AddressMode {
    fn apply(self, index: i64, length: i64) -> Option<i64> {
        match self {
            Self::Wrap => Some(index.rem_euclid(length)),
            Self::Clamp => Some(index.clamp(0, length - 1)),
            Self::Mirror => Some(index.rem_euclid(2 * length)).map(|index| index.min(2 * length - 1 - index)),
            Self::Border => (0..length).contains(&index).then_some(index),
        }
    }
}

impl Texture {
    /// The offset from its address of byte `x` of a row.
    pub(crate) fn offset(&self, [x, y, z]: [u64; 3]) -> u64 {
        (z * u64::from(self.extent[1]) + y) * self.pitch + x
    }

    /// The bits of the four channels at a point, of which `dimensions` coordinates count. A layer is the third.
    /// `read` is given the offset and the size of a channel.
    pub(crate) fn sample(
        &self,
        point: [f64; 3],
        dimensions: usize,
        read: &mut impl FnMut(u64, u32) -> u32,
    ) -> [u32; 4] {
        let (point, dimensions) =
            if self.geometry == TextureGeometry::Cube { (on_face(point), 2) } else { (point, dimensions) };
        // For each axis, the first texel and the weight of the next.
        let axes: [(i64, f64); 3] = std::array::from_fn(|axis| {
            let is_scaled = axis < dimensions
                && (self.has_normalized_coordinates || self.geometry == TextureGeometry::Cube);
            let place = if is_scaled {
                f64::from(point[axis] as f32 * self.extent[axis] as f32)
            } else {
                point[axis]
            };
            let place = if self.filters && axis < dimensions {
                ((place - 0.5) * WEIGHT_STEPS).round() / WEIGHT_STEPS
            } else {
                place.floor()
            };
            ((place.floor() as i32).into(), place - place.floor())
        });
        let mut texel = |corner: usize| {
            let mut at = [0; 3];
            for axis in 0..3 {
                let mode = match self.geometry {
                    TextureGeometry::Buffer => AddressMode::Border,
                    _ if axis >= dimensions || self.geometry == TextureGeometry::Cube => AddressMode::Clamp,
                    _ => self.modes[axis],
                };
                let Some(index) =
                    mode.apply(axes[axis].0 + (corner >> axis & 1) as i64, self.extent[axis].into())
                else {
                    return if self.geometry == TextureGeometry::Buffer { [0; 4] } else { self.border };
                };
                at[axis] = index as u64;
            }
            let (start, size) =
                (self.offset([at[0] * u64::from(self.format.bytes()), at[1], at[2]]), self.format.bits / 8);
            [0, 1, 2, 3].map(|channel| {
                if channel < self.format.channels {
                    self.widen(read(start + u64::from(channel * size), size))
                } else {
                    0
                }
            })
        };
        if !self.filters {
            return texel(0);
        }
        let mut sums = [0.0; 4];
        for corner in 0..1 << dimensions {
            let weight: f64 = (0..dimensions)
                .map(|axis| if corner >> axis & 1 == 1 { axes[axis].1 } else { 1.0 - axes[axis].1 })
                .product();
            if weight > 0.0 {
                sums.iter_mut()
                    .zip(texel(corner))
                    .for_each(|(sum, bits)| *sum += weight * f64::from(f32::from_bits(bits)));
            }
        }
        sums.map(|sum| (sum as f32).to_bits())
    }

    /// The usual case for a whole warp: the offset of each lane's texel, if nothing is interpolated and no point lies
    /// beyond an edge.
    #[inline(always)]
    pub(crate) fn offsets_within(
        &self,
        point: [&[u32; LANES]; 3],
        dimensions: usize,
        is_float: bool,
    ) -> Option<[u32; LANES]> {
        if self.filters
            || self.geometry == TextureGeometry::Cube
            || self.has_normalized_coordinates && !is_float
        {
            return None;
        }
        let strides = [self.format.bytes(), self.pitch as u32, self.offset([0, 0, 1]) as u32];
        let (mut offsets, mut is_within) = ([0u32; LANES], true);
        for axis in 0..3 {
            let (mut indices, extent) = (*point[axis], self.extent[axis]);
            if is_float && axis < dimensions {
                let scale = if self.has_normalized_coordinates { extent as f32 } else { 1.0 };
                for index in &mut indices {
                    // From 2^23 on, a float's low bits count whole numbers. A place below 0 or that far gives a vast one.
                    const WHOLE: f32 = 8_388_608.0;
                    let place = (f32::from_bits(*index) * scale).floor() + WHOLE;
                    *index = place.to_bits().wrapping_sub(WHOLE.to_bits());
                    is_within &= *index < WHOLE as u32;
                }
            }
            for lane in 0..LANES {
                is_within &= indices[lane] < extent;
                offsets[lane] = offsets[lane].wrapping_add(indices[lane].wrapping_mul(strides[axis]));
            }
        }
        is_within.then_some(offsets)
    }

    /// One channel of the texels at `offsets` in `data`, which starts with the first texel.
    #[inline(always)]
    pub(crate) fn read_channel(
        &self,
        data: &[u8],
        offsets: &[u32; LANES],
        channel: u32,
        values: &mut [u32; LANES],
    ) {
        if channel >= self.format.channels {
            return *values = [0; LANES];
        }
        let size = self.format.bits as usize / 8;
        for (value, &offset) in values.iter_mut().zip(offsets) {
            let bytes = &data[offset as usize + channel as usize * size..];
            *value = match (size, bytes) {
                (4, &[a, b, c, d, ..]) => u32::from_le_bytes([a, b, c, d]),
                _ => bytes[..size].iter().rfold(0, |bits, &byte| bits << 8 | u32::from(byte)),
            };
        }
        if size < 4 || self.reads_fractions {
            values.iter_mut().for_each(|value| *value = self.widen(*value));
        }
    }

    /// A channel as the 32 bits that a kernel gets.
    fn widen(&self, bits: u32) -> u32 {
        let ty = match self.format.kind {
            TexelKind::Float => {
                let half = Format::of(Type::F16).filter(|_| self.format.bits == 16);
                return half.map_or(bits, |half| (half.widen(bits.into()) as f32).to_bits());
            }
            TexelKind::Signed => Type::Signed(self.format.bits),
            TexelKind::Unsigned => Type::Unsigned(self.format.bits),
        };
        match self.reads_fractions {
            true => (ty.value(bits.into()) as f32 / ty.saturate(i128::MAX) as f32).max(-1.0).to_bits(),
            false => ty.extend(bits.into()) as u32,
        }
    }
}

/// Where a direction meets a cube: two coordinates from 0 to 1, and the face.
fn on_face([x, y, z]: [f64; 3]) -> [f64; 3] {
    let (axis, major, across, down) = match (x.abs(), y.abs(), z.abs()) {
        (a, b, c) if c >= a && c >= b => (2.0, z, x * z.signum(), -y),
        (a, b, _) if b >= a => (1.0, y, x, z * y.signum()),
        _ => (0.0, x, -z * x.signum(), -y),
    };
    let scaled = |side: f64| (side / major.abs() + 1.0) / 2.0;
    [scaled(across), scaled(down), 2.0 * axis + f64::from(major < 0.0)]
}
