//! CUDA arrays, and the textures and surfaces that look at memory.

use parlab_sim::{AddressMode, TexelFormat, TexelKind, Texture, TextureGeometry};

use super::state::{Kind, Session};
use super::work::ArrayShape;
use crate::status::{Outcome, Status, require};

const LAYERED_FLAG: u64 = 1;
const CUBEMAP_FLAG: u64 = 4;
/// Values of `cudaResourceType`.
const ARRAY: u64 = 0;
const LINEAR: u64 = 2;
const PITCHED: u64 = 3;

/// Reads a `cudaChannelFormatDesc`.
fn format(words: &[u64]) -> Outcome<TexelFormat> {
    let (bits, channels) = (words[0], words[..4].iter().take_while(|&&bits| bits == words[0]).count());
    let kind = match (words[4], bits) {
        (0, 8 | 16 | 32) => Some(TexelKind::Signed),
        (1, 8 | 16 | 32) => Some(TexelKind::Unsigned),
        (2, 16 | 32) => Some(TexelKind::Float),
        _ => None,
    };
    let is_even = channels != 3 && words[channels..4].iter().all(|&bits| bits == 0);
    let refused = || {
        Status::InvalidChannelDescriptor.because("a texel has 1, 2 or 4 equal channels of 8, 16 or 32 bits")
    };
    Ok(TexelFormat {
        kind: kind.filter(|_| is_even).ok_or_else(refused)?,
        bits: bits as u32,
        channels: channels as u32,
    })
}

fn extent(sides: [u64; 3]) -> Outcome<[u32; 3]> {
    require(sides[0] != 0 && sides.iter().all(|&side| side <= 1 << 28), Status::InvalidValue)?;
    Ok(sides.map(|side| side.max(1) as u32))
}

impl Session {
    pub(super) fn allocate_array(&mut self, to: u64, sides: [u64; 3], flags: u64, words: &[u64]) -> Outcome {
        let geometry = match flags {
            _ if flags & CUBEMAP_FLAG != 0 => TextureGeometry::Cube,
            _ if flags & LAYERED_FLAG != 0 => TextureGeometry::Layered,
            _ => TextureGeometry::Plain,
        };
        let shape = ArrayShape { format: format(words)?, extent: extent(sides)?, geometry };
        let bytes = shape
            .extent
            .iter()
            .fold(shape.format.bytes().into(), |bytes: u64, &side| bytes.saturating_mul(side.into()));
        self.allocate_into(to, bytes, Kind::Array(shape))
    }

    pub(super) fn array(&self, handle: u64) -> Outcome<ArrayShape> {
        match self.allocations.get(&handle).filter(|found| found.freed.is_none()).map(|found| found.kind) {
            Some(Kind::Array(shape)) => Ok(shape),
            _ => {
                Err(Status::InvalidResourceHandle.because("the array was never allocated, or has been freed"))
            }
        }
    }

    pub(super) fn create_texture(&mut self, words: &[u64]) -> Outcome {
        let &[
            to,
            resource,
            address,
            width,
            height,
            pitch,
            _,
            _,
            _,
            _,
            _,
            x,
            y,
            z,
            filters,
            scales,
            normalized,
            red_green,
            blue_alpha,
            ..,
        ] = words
        else {
            return Ok(());
        };
        let (format, extent, geometry) = match resource {
            ARRAY => self.array(address).map(|shape| (shape.format, shape.extent, shape.geometry))?,
            LINEAR => {
                let format = format(&words[6..])?;
                (format, extent([width / u64::from(format.bytes()), 1, 1])?, TextureGeometry::Buffer)
            }
            PITCHED => (format(&words[6..])?, extent([width, height, 1])?, TextureGeometry::Plain),
            _ => return Err(self.lack("mipmapped textures")),
        };
        let row_bytes = u64::from(extent[0]) * u64::from(format.bytes());
        let pitch = if resource == PITCHED { pitch } else { row_bytes };
        let bytes =
            pitch.saturating_mul(u64::from(extent[1]) * u64::from(extent[2]) - 1).saturating_add(row_bytes);
        let memory =
            self.allocation_near(address).filter(|found| found.freed.is_none() && found.start <= address);
        if pitch < row_bytes || memory.is_none_or(|found| address.saturating_add(bytes) > found.range().end) {
            return Err(
                Status::InvalidValue.because("its texels do not lie within one allocation of the device")
            );
        }
        if resource == PITCHED && (!pitch.is_multiple_of(32) || !address.is_multiple_of(512))
            || !address.is_multiple_of(format.bytes().into())
        {
            return Err(
                Status::InvalidValue.because("its memory or its pitch is not aligned; use cudaMallocPitch")
            );
        }
        let is_float = format.kind == TexelKind::Float;
        let filters = filters != 0 && resource != LINEAR;
        require(!filters || is_float || scales != 0, Status::InvalidFilterSetting)?;
        require(scales == 0 || !is_float && format.bits < 32, Status::InvalidNormSetting)?;
        let mode = |mode| match mode {
            0 if normalized != 0 => AddressMode::Wrap,
            2 if normalized != 0 => AddressMode::Mirror,
            3 => AddressMode::Border,
            _ => AddressMode::Clamp,
        };
        self.mirror(address)?;
        let handle = self.machine.create_texture(Texture {
            address,
            format,
            extent,
            pitch,
            geometry,
            modes: [x, y, z].map(mode),
            filters,
            reads_fractions: scales != 0,
            has_normalized_coordinates: normalized != 0,
            border: bytemuck::cast([red_green, blue_alpha]),
        });
        self.store(to, handle)
    }
}
