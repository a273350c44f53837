//! Integers that rise evenly with a thread's index, as most indices and addresses do. One of these stands for the
//! values of all the threads, and bounds them.

use crate::alu::Meaning;
use crate::program::Access;
use crate::ptx::Type;

/// The three of a thread's index, and then its block's place in the group.
pub(super) const AXES: usize = 4;

/// The greatest place along each axis.
pub(super) type Corner = [u32; AXES];

/// `base`, plus each stride times a thread's place along its axis. As in a row, the bits above a register's width
/// mean nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Affine {
    pub base: u64,
    pub strides: [i32; AXES],
}

impl Affine {
    #[inline]
    pub fn uniform(base: u64) -> Self {
        Self { base, strides: [0; AXES] }
    }

    /// `base` plus the place along `axis`, unless there is only one place.
    pub fn along(axis: usize, base: u64, places: u64) -> Self {
        Self { base, strides: std::array::from_fn(|other| i32::from(other == axis && places > 1)) }
    }

    #[inline]
    pub fn as_uniform(self) -> Option<u64> {
        (self.strides == [0; AXES]).then_some(self.base)
    }

    /// `self * factor + other`.
    #[inline(always)]
    fn scaled(self, factor: i64, other: Self) -> Option<Self> {
        let mut sum = Self { base: self.base.wrapping_mul(factor as u64).wrapping_add(other.base), ..other };
        if self.as_uniform().is_none() {
            let factor = i64::from(i32::try_from(factor).ok()?);
            for (sum, stride) in sum.strides.iter_mut().zip(self.strides) {
                *sum = (i64::from(stride) * factor + i64::from(*sum)).try_into().ok()?;
            }
        }
        Some(sum)
    }

    /// How far below and above its base it reaches. The first is never positive.
    #[inline]
    pub fn reach(self, corner: &Corner) -> (i64, i64) {
        let spans =
            self.strides.iter().zip(corner).map(|(&stride, &last)| i64::from(stride) * i64::from(last));
        spans.fold((0, 0), |(below, above), span| (below + span.min(0), above + span.max(0)))
    }

    /// Its low bits as a `ty` and widened to 64 bits, unless that wraps round from one thread to another.
    #[inline]
    fn widened(self, ty: Type, corner: &Corner) -> Option<Self> {
        let (base, (below, above)) = (ty.value(self.base), self.reach(corner));
        let fits = |step: i64| ty.value((base + i128::from(step)) as u64) == base + i128::from(step);
        (fits(below) && fits(above)).then_some(Self { base: base as u64, ..self })
    }

    /// The least and the greatest of `self - other`, with both read as `ty`.
    fn excess_over(self, other: Self, ty: Type, corner: &Corner) -> Option<(i128, i128)> {
        let (below, above) = other.widened(ty, corner)?.scaled(-1, self.widened(ty, corner)?)?.reach(corner);
        let base = ty.value(self.base) - ty.value(other.base);
        Some((base + i128::from(below), base + i128::from(above)))
    }

    /// The generic addresses of an access whose base register this is.
    #[inline]
    pub fn address(self, access: &Access, corner: &Corner) -> Option<Self> {
        let address = Self { base: self.base.wrapping_add(access.offset), ..self };
        let address = if access.narrow { address.widened(Type::Unsigned(32), corner)? } else { address };
        Some(Self { base: address.base.wrapping_add(access.window), ..address })
    }

    /// The result of an operation, if that is affine too.
    #[inline(always)]
    pub fn result(meaning: Meaning, [a, b, c]: [Self; 3], corner: &Corner) -> Option<Self> {
        let product = |a: Self, b: Self, ty: Type| match a.as_uniform() {
            Some(factor) => b.scaled(ty.extend(factor) as i64, c),
            None => a.scaled(ty.extend(b.as_uniform()?) as i64, c),
        };
        match meaning {
            Meaning::Sum => a.scaled(1, b),
            Meaning::Difference => b.scaled(-1, a),
            Meaning::Product { bits } => product(a, b, Type::Signed(bits)),
            Meaning::WideProduct(ty) => product(a.widened(ty, corner)?, b.widened(ty, corner)?, ty),
            Meaning::ShiftLeft => {
                let places = Some(b.as_uniform()? as u32).filter(|&places| places < 31)?;
                a.scaled(1 << places, Self::default())
            }
            Meaning::Truncation => Some(a),
            Meaning::Extension(ty) => a.widened(ty, corner),
            Meaning::Extreme { ty, is_greatest } => match a.excess_over(b, ty, corner)? {
                (0.., _) => Some(if is_greatest { a } else { b }),
                (_, ..=0) => Some(if is_greatest { b } else { a }),
                _ => None,
            },
            Meaning::Comparison { ty, holds } => {
                let (least, most) = a.excess_over(b, ty, corner)?;
                let possible = &holds[(least.signum() + 1) as usize..=(most.signum() + 1) as usize];
                let is_settled = possible.iter().all(|&outcome| outcome == possible[0]);
                is_settled.then(|| Self::uniform(u64::from(possible[0]).wrapping_neg()))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::alu::{self, AluFunction, Row, low_bits};
    use crate::ptx::Mnemonic;

    const CORNER: Corner = [3, 1, 0, 3];
    const INSTRUCTIONS: &str = "add.s32 add.u64 sub.s16 sub.s64 mul.lo.s16 mad.lo.s32 mad.lo.u64 mad.wide.s32 \
        mad.wide.u32 mad.wide.u16 shl.b32 shl.b64 min.s32 max.u32 max.s64 cvt.s64.s32 cvt.u64.u32 cvt.u32.u64 \
        cvt.s32.s8 setp.lt.s32 setp.ge.u32 setp.eq.s32 setp.ne.b64 setp.le.u64 setp.gt.s64 setp.lt.u16";

    fn function(instruction: &str) -> AluFunction {
        let mut name = Mnemonic::new(instruction);
        let ty = name.types[0];
        let function = match name.opcode {
            "setp" => alu::compare(&mut name, ty),
            "cvt" => alu::convert(&mut name, ty.bits()),
            _ => alu::decode(&mut name),
        };
        function.unwrap()
    }

    /// Each lane is one place up to [`CORNER`].
    fn row(value: Affine) -> Row {
        let mut row = Row::default();
        for lane in 0..32 {
            let places = [lane % 4, lane / 4 % 2, 0, lane / 8];
            let sum =
                places.iter().zip(value.strides).map(|(&place, stride)| place as i64 * i64::from(stride));
            row.set(lane, value.base.wrapping_add_signed(sum.sum()));
        }
        row
    }

    /// Many lie across the points at which a type wraps round.
    fn operand() -> impl Strategy<Value = Affine> {
        let base = (prop::sample::select(vec![0, 1 << 7, 1 << 15, 1 << 31, 1 << 32, 1u64 << 63]), -20..20i64);
        let stride = prop_oneof![4 => Just(0), 4 => -5..6, 1 => any::<i32>()];
        (base, prop_oneof![Just([0; AXES]), prop::array::uniform4(stride)])
            .prop_map(|((edge, step), strides)| Affine { base: edge.wrapping_add_signed(step), strides })
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn an_affine_result_is_what_each_lane_would_compute(mut operands in prop::array::uniform3(operand())) {
            for instruction in INSTRUCTIONS.split_whitespace() {
                let function = function(instruction);
                let kept = operands;
                operands[function.inputs.len()..].fill(Affine::default());
                if let Some(result) = Affine::result(function.meaning.unwrap(), operands, &CORNER) {
                    let ([a, b, c], mut expected) = (operands.map(row), Row::default());
                    (function.compute.run)(&mut expected, &a, &b, &c, u32::MAX);
                    let bits = |row: &Row| Vec::from_iter((0..32).map(|lane| row.get(lane) & low_bits(function.result_bits)));
                    prop_assert_eq!(bits(&row(result)), bits(&expected), "{}", instruction);
                }
                operands = kept;
            }
        }
    }

    #[test]
    fn a_guard_is_settled_only_where_no_thread_differs() {
        let guard = |count| {
            let operands = [Affine::along(0, 100, 4), Affine::uniform(count), Affine::default()];
            Affine::result(function("setp.lt.s32").meaning.unwrap(), operands, &CORNER)
                .map(|truth| truth.base != 0)
        };
        assert_eq!([100, 101, 103, 104].map(guard), [Some(false), None, None, Some(true)]);
    }
}
