//! What a stream can be given to do, now or as a node of a graph.

use std::ops::Range;
use std::rc::Rc;

use parlab_cuda::LaunchShape;
use parlab_sim::{TexelFormat, TextureGeometry};

use crate::channel::Call;

#[derive(Clone)]
pub(super) enum Work {
    Launch(Launch),
    Copy { to: Region, from: Region },
    Fill { region: Region, value: u8 },
    HostFunction { function: u64, arguments: [u64; 3] },
    Graph(Graph),
}

#[derive(Clone)]
pub(super) struct Launch {
    pub function: u64,
    pub shape: LaunchShape,
    pub arguments: Vec<Vec<u8>>,
    pub is_cooperative: bool,
}

/// Rows of bytes in slices.
#[derive(Clone, Copy)]
pub(super) struct Region {
    pub start: u64,
    pub width: u64,
    pub height: u64,
    pub depth: u64,
    pub pitch: u64,
    pub slice_pitch: u64,
    /// The start of its allocation, unless it is ordinary memory of the host.
    pub allocation: Option<u64>,
}

impl Region {
    pub fn is_empty(&self) -> bool {
        [self.width, self.height, self.depth].contains(&0)
    }

    /// From its first byte to just after its last. It must not be empty.
    pub fn span(&self) -> Range<u64> {
        let slices = (self.depth - 1).saturating_mul(self.slice_pitch);
        let rows = (self.height - 1).saturating_mul(self.pitch);
        self.start..[slices, rows, self.width].into_iter().fold(self.start, u64::saturating_add)
    }

    pub fn is_contiguous(&self) -> bool {
        let span = self.span();
        span.end - span.start == self.width.saturating_mul(self.height).saturating_mul(self.depth)
    }

    /// Its rows, or with `as_one` all of it.
    pub fn pieces(self, as_one: bool) -> Vec<Range<u64>> {
        let row =
            |index| self.start + index / self.height * self.slice_pitch + index % self.height * self.pitch;
        match as_one {
            true => vec![self.span()],
            false => (0..self.height * self.depth).map(row).map(|start| start..start + self.width).collect(),
        }
    }
}

/// The texels of a CUDA array lie side by side, without padding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct ArrayShape {
    pub format: TexelFormat,
    pub extent: [u32; 3],
    pub geometry: TextureGeometry,
}

#[derive(Clone, Default)]
pub(super) struct Graph {
    pub nodes: Vec<Node>,
    /// The stream that began to capture it, until that capture ends.
    pub captured_by: Option<u64>,
}

#[derive(Clone)]
pub(super) struct Node {
    pub handle: u64,
    pub work: Work,
    /// The nodes that it follows.
    pub after: Vec<u64>,
    pub call: Rc<Call>,
}
