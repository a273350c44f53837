//! One register of a whole warp, and the loops that apply a function to each of its lanes.

/// Threads in a warp.
pub(crate) const LANES: usize = 32;

/// Each lane's own bit, as a table so that loops over masks become vector code.
pub(crate) const LANE_BITS: [u32; LANES] = {
    let mut bits = [0; LANES];
    let mut lane = 0;
    while lane < LANES {
        bits[lane] = 1 << lane;
        lane += 1;
    }
    bits
};

/// The halves are kept apart so that 32-bit work, which is most work, touches only `low`. Bits above a
/// register's width mean nothing.
#[derive(Clone, Debug, Default)]
#[repr(align(64))]
pub(crate) struct Row {
    pub low: [u32; LANES],
    pub high: [u32; LANES],
}

impl Row {
    #[inline]
    pub fn splat(value: u64) -> Self {
        Self { low: [value as u32; LANES], high: [(value >> 32) as u32; LANES] }
    }

    #[inline(always)]
    pub fn get(&self, lane: usize) -> u64 {
        u64::from(self.low[lane]) | u64::from(self.high[lane]) << 32
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, value: u64) {
        self.low[lane] = value as u32;
        self.high[lane] = (value >> 32) as u32;
    }

    /// The lanes in which this predicate is true.
    #[inline]
    pub fn true_lanes(&self) -> u32 {
        self.low.iter().zip(&LANE_BITS).fold(0, |mask, (value, bit)| mask | value & bit)
    }

    /// Takes the lanes in `mask` from `source`; the high halves only if `wide`.
    #[inline(always)]
    pub fn merge(&mut self, source: &Row, mask: u32, wide: bool) {
        merge_half(&mut self.low, &source.low, mask);
        if wide {
            merge_half(&mut self.high, &source.high, mask);
        }
    }
}

#[inline(always)]
pub(crate) fn merge_half(target: &mut [u32; LANES], source: &[u32; LANES], mask: u32) {
    if mask == u32::MAX {
        *target = *source;
        return;
    }
    for lane in 0..LANES {
        let keep = u32::from(mask & LANE_BITS[lane] == 0).wrapping_neg();
        target[lane] = target[lane] & keep | source[lane] & !keep;
    }
}

/// The lanes in `mask`, lowest first.
#[inline]
pub(crate) fn lanes(mut mask: u32) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| first_lane(mask));
        mask &= mask.wrapping_sub(1);
        lane
    })
}

#[inline]
pub(crate) fn first_lane(mask: u32) -> usize {
    mask.trailing_zeros() as usize % LANES
}

/// A value whose low `bits` bits are set.
#[inline]
pub(crate) fn low_bits(bits: u32) -> u64 {
    1u64.checked_shl(bits).unwrap_or(0).wrapping_sub(1)
}

/// Fills the first row from three others, in at least the lanes of the mask.
type RowFunction = dyn Fn(&mut Row, &Row, &Row, &Row, u32) + Send + Sync;

pub(crate) struct Compute {
    pub run: Box<RowFunction>,
    /// Roughly the host's work for it, against 1 for an addition.
    pub effort: u32,
}

/// A type that a lane can hold.
pub(super) trait Lane: Copy + 'static {
    fn read(row: &Row, lane: usize) -> Self;
    fn write(self, row: &mut Row, lane: usize);
}

macro_rules! lane {
    (narrow $ty:ty, $read:expr, $write:expr) => {
        impl Lane for $ty {
            #[inline(always)]
            fn read(row: &Row, lane: usize) -> Self {
                $read(row.low[lane])
            }
            #[inline(always)]
            fn write(self, row: &mut Row, lane: usize) {
                row.low[lane] = $write(self)
            }
        }
    };
    (wide $ty:ty, $read:expr, $write:expr) => {
        impl Lane for $ty {
            #[inline(always)]
            fn read(row: &Row, lane: usize) -> Self {
                $read(row.get(lane))
            }
            #[inline(always)]
            fn write(self, row: &mut Row, lane: usize) {
                row.set(lane, $write(self))
            }
        }
    };
}

lane!(narrow bool, |bits| bits != 0, |value| u32::from(value).wrapping_neg());
lane!(narrow u16, |bits| bits as u16, u32::from);
lane!(narrow i16, |bits| bits as i16, |value| value as u32);
lane!(narrow u32, std::convert::identity, std::convert::identity);
lane!(narrow i32, u32::cast_signed, i32::cast_unsigned);
lane!(narrow f32, f32::from_bits, single_bits);
lane!(wide u64, std::convert::identity, std::convert::identity);
lane!(wide i64, u64::cast_signed, i64::cast_unsigned);
lane!(wide f64, f64::from_bits, f64::to_bits);

/// The card writes one pattern for every single-precision NaN.
#[inline(always)]
pub(super) fn single_bits(value: f32) -> u32 {
    if value.is_nan() { 0x7fff_ffff } else { value.to_bits() }
}

#[inline(always)]
fn every_lane<A: Lane, B: Lane, C: Lane, R: Lane>(
    out: &mut Row,
    a: &Row,
    b: &Row,
    c: &Row,
    f: impl Fn(A, B, C) -> R,
) {
    for lane in 0..LANES {
        f(A::read(a, lane), B::read(b, lane), C::read(c, lane)).write(out, lane);
    }
}

/// The same loop for processors with 256-bit vectors and a fused multiply-add.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,fma")]
fn every_lane_avx2<A: Lane, B: Lane, C: Lane, R: Lane>(
    out: &mut Row,
    a: &Row,
    b: &Row,
    c: &Row,
    f: impl Fn(A, B, C) -> R,
) {
    every_lane(out, a, b, c, f);
}

/// Adding this to a double rounds it to a whole number, which is left in the low bits. Unlike a cast, that becomes
/// vector code.
pub(super) const ROUNDER: f64 = (3u64 << 51) as f64;

/// Calls `work`, which must be inlined, with the widest vectors that the processor has.
#[inline(always)]
pub(crate) fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("popcnt") {
        #[target_feature(enable = "avx2,popcnt")]
        fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: the processor has both features that the function is compiled for.
        return unsafe { with_avx2(work) };
    }
    work()
}

/// For cheap functions: runs on all 32 lanes, active or not, as vector code.
pub(super) fn ternary<A: Lane, B: Lane, C: Lane, R: Lane>(
    f: impl Fn(A, B, C) -> R + Copy + Send + Sync + 'static,
) -> Compute {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
        // SAFETY: the processor has both features that the function is compiled for.
        let run: Box<RowFunction> =
            Box::new(move |out, a, b, c, _| unsafe { every_lane_avx2(out, a, b, c, f) });
        return Compute { run, effort: 1 };
    }
    Compute { run: Box::new(move |out, a, b, c, _| every_lane(out, a, b, c, f)), effort: 1 }
}

pub(super) fn binary<A: Lane, B: Lane, R: Lane>(
    f: impl Fn(A, B) -> R + Copy + Send + Sync + 'static,
) -> Compute {
    ternary(move |a, b, _: u32| f(a, b))
}

pub(super) fn unary<A: Lane, R: Lane>(f: impl Fn(A) -> R + Copy + Send + Sync + 'static) -> Compute {
    ternary(move |a, _: u32, _: u32| f(a))
}

/// For dear or rare functions: runs on the raw bits of the active lanes only.
pub(super) fn scalar(f: impl Fn(u64, u64, u64) -> u64 + Send + Sync + 'static) -> Compute {
    let run: Box<RowFunction> = Box::new(move |out, a, b, c, mask| {
        for lane in lanes(mask) {
            out.set(lane, f(a.get(lane), b.get(lane), c.get(lane)));
        }
    });
    Compute { run, effort: 16 }
}
