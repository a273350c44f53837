//! From a group's addresses to places in memory. Affine addresses are checked once for the whole group.

use std::ops::Range;

use super::affine::{AXES, Affine};
use super::mask::WARPS;
use super::shape::Shape;
use super::values::Values;
use crate::alu::{LANES, Row};
use crate::exec::locate::{Located, ResolvedAddress, shifted};
use crate::exec::patterns::{Pattern, Patterns};
use crate::exec::report::Object;
use crate::exec::setup::Setup;
use crate::exec::warp::Path;
use crate::memory::Global;
use crate::program::Access;

pub(super) struct Locator {
    /// False if the last warp has lanes beyond the group's threads, which an affine value does not bound.
    pub has_whole_warps: bool,
    /// By pc, the layout that an access had last.
    layouts: Vec<Option<Box<Layout>>>,
    patterns: Patterns,
}

/// Where the lanes of each warp lie, for one set of strides.
pub(super) struct Layout {
    strides: [i32; AXES],
    /// That of every warp, if they have the same.
    pattern: Option<Pattern>,
    /// From the base to each warp's lowest address, modulo 2^32.
    starts: [u32; WARPS],
}

/// The part of one buffer or array that holds all the addresses of an affine access.
pub(super) struct Region {
    pub object: Object,
    pub span: Range<u32>,
    /// The position of the base.
    base: u32,
}

/// The requests of one access.
pub(super) enum Requests<'l> {
    Regular(Regular<'l>),
    /// Each is located by itself.
    Irregular(&'l mut Patterns),
}

/// Requests that differ only in where they start.
pub(super) struct Regular<'l> {
    pub region: Region,
    pub pattern: &'l Pattern,
    starts: &'l [u32; WARPS],
    /// True if every warp has the same addresses.
    pub repeats: bool,
}

impl Region {
    #[inline(always)]
    pub fn of(
        context: (&Setup, &Global),
        values: &Values,
        access: &Access,
        writes: bool,
    ) -> Option<(Self, Affine)> {
        let (setup, global) = context;
        let address = values.affine(access.base)?.address(access, &values.corner)?;
        let ((below, above), size) = (address.reach(&values.corner), access.bytes());
        let place = ResolvedAddress::of(setup, global, address.base.wrapping_add_signed(below))?;
        let bytes = u32::try_from(i32::try_from(above - below + i64::from(size)).ok()?).ok()?;
        let low_bits = address.strides.iter().fold(address.base as u32, |bits, &stride| bits | stride as u32);
        let is_sound = place.holds(bytes.into())
            && low_bits & (size - 1) == 0
            && place.permits(setup, global, &Path::default(), writes);
        let at = place.position();
        is_sound
            .then(|| (Self { object: place.object, span: at..at + bytes, base: at + -below as u32 }, address))
    }
}

impl Regular<'_> {
    /// The position of a warp's lowest address.
    #[inline(always)]
    pub fn start(&self, warp: usize) -> u32 {
        self.region.base.wrapping_add(self.starts[warp])
    }
}

impl Locator {
    pub fn new(setup: &Setup) -> Self {
        let layouts = setup.program.ops.iter().map(|_| None).collect();
        Self { has_whole_warps: false, layouts, patterns: Patterns::default() }
    }

    /// `affine` is what [`Region::of`] says of the access at `pc`.
    #[inline(always)]
    pub fn requests(
        &mut self,
        (shape, values): (&Shape, &mut Values),
        (pc, access): (usize, &Access),
        affine: Option<(Region, Affine)>,
    ) -> Requests<'_> {
        if let Some((region, address)) = affine.filter(|_| self.has_whole_warps) {
            let known = &mut self.layouts[pc];
            known.take_if(|layout| layout.strides != address.strides);
            let layout = known.get_or_insert_with(|| Layout::new(shape, address, access, &mut self.patterns));
            if let Some(pattern) = &layout.pattern {
                let repeats = shape.repeats(address);
                return Requests::Regular(Regular { region, pattern, starts: &layout.starts, repeats });
            }
        }
        values.spell_out(access.base);
        Requests::Irregular(&mut self.patterns)
    }
}

impl Layout {
    #[cold]
    fn new(
        shape: &Shape,
        Affine { strides, .. }: Affine,
        access: &Access,
        patterns: &mut Patterns,
    ) -> Box<Self> {
        let (mut starts, mut steps, mut row) = ([0; WARPS], Vec::<[u32; LANES]>::new(), Row::default());
        for (warp, start) in starts[..shape.warps()].iter_mut().enumerate() {
            shape.spell_out(Affine { base: 0, strides }, warp, &mut row);
            *start = row.low[0];
            steps.push(shifted(row.low, start.wrapping_neg()));
        }
        let pattern = patterns.find(&steps[0], u32::MAX, access.bytes());
        let starts = shifted(starts, pattern.first_offset().wrapping_neg());
        let pattern = steps.iter().all(|other| *other == steps[0]).then(|| pattern.clone());
        Box::new(Self { strides, pattern, starts })
    }
}

impl Requests<'_> {
    /// One warp's object, the position of its lowest address there, and its pattern.
    #[inline(always)]
    pub fn of(
        &mut self,
        context: (&Setup, &Global),
        (values, access): (&Values, &Access),
        (warp, mask): (usize, u32),
        writes: bool,
    ) -> Option<(Object, u32, &Pattern)> {
        match self {
            Self::Regular(regular) => Some((regular.region.object, regular.start(warp), regular.pattern)),
            Self::Irregular(patterns) => {
                let (row, path) = (values.rows(access.base).of(warp), Path { mask, ..Path::default() });
                let located = Located::of_row(context, row, &path, patterns, access, writes)?;
                Some((located.object, located.span.start, located.pattern))
            }
        }
    }
}
