//! Comparisons and selection.

use super::row::{Compute, Lane, binary, scalar, ternary};
use super::softfloat::Format;
use super::widths::{for_integer, for_width};
use super::{AluFunction, Meaning, Propagation};
use crate::ptx::{Mnemonic, Type};

/// The outcomes for which a comparison is true, each as a predicate's bits.
#[derive(Clone, Copy)]
struct Relation {
    less: u32,
    equal: u32,
    greater: u32,
    unordered: u32,
}

impl Relation {
    fn take(name: &mut Mnemonic) -> Option<Self> {
        const TRUE_WHEN: [(&str, &str); 18] = [
            ("eq", "="),
            ("ne", "<>"),
            ("lt", "<"),
            ("le", "<="),
            ("gt", ">"),
            ("ge", ">="),
            ("lo", "<"),
            ("ls", "<="),
            ("hi", ">"),
            ("hs", ">="),
            ("num", "<=>"),
            ("nan", "?"),
            ("equ", "=?"),
            ("neu", "<>?"),
            ("ltu", "<?"),
            ("leu", "<=?"),
            ("gtu", ">?"),
            ("geu", ">=?"),
        ];
        let (_, outcomes) = TRUE_WHEN.iter().find(|(modifier, _)| name.take(modifier))?;
        let when = |outcome| u32::from(outcomes.contains(outcome)).wrapping_neg();
        Some(Self { less: when('<'), equal: when('='), greater: when('>'), unordered: when('?') })
    }

    #[inline(always)]
    fn holds<T: PartialOrd>(self, a: T, b: T) -> u32 {
        let [less, equal, greater] = [a < b, a == b, a > b].map(|outcome| u32::from(outcome).wrapping_neg());
        less & self.less
            | equal & self.equal
            | greater & self.greater
            | !(less | equal | greater) & self.unordered
    }

    fn over<T: Lane + PartialOrd>(self) -> Compute {
        binary(move |a: T, b: T| self.holds(a, b))
    }
}

/// The predicate of `setp`, `set` or `testp` on inputs of type `ty`. For a pair of halves, it compares the
/// lower ones.
pub(crate) fn compare(name: &mut Mnemonic, ty: Type) -> Option<AluFunction> {
    if name.opcode == "testp" {
        return classify(name, ty);
    }
    let relation = Relation::take(name)?;
    let flush = name.take("ftz");
    let compute = match (ty, Format::of(ty)) {
        (Type::F32, _) if !flush => relation.over::<f32>(),
        (Type::F64, _) => relation.over::<f64>(),
        (_, Some(format)) => {
            let value = move |bits| format.widen(if flush { format.flush(bits) } else { bits });
            scalar(move |a, b, _| relation.holds(value(a), value(b)).into())
        }
        _ => for_integer!(ty, T => relation.over::<T>()),
    };
    let holds = [relation.less, relation.equal, relation.greater].map(|bits| bits != 0);
    let meaning = Format::of(ty).is_none().then_some(Meaning::Comparison { ty, holds });
    Some(AluFunction::new(Propagation::Whole, &[ty, ty], 32, compute).meaning(meaning))
}

fn classify(name: &mut Mnemonic, ty: Type) -> Option<AluFunction> {
    let format = Format::of(ty)?;
    let infinity = format.infinity();
    let least_normal = 1 << format.infinity().trailing_zeros();
    let class = name.take_any(&["finite", "infinite", "number", "notanumber", "normal", "subnormal"])?;
    let magnitudes = match class {
        "finite" => 0..infinity,
        "infinite" => infinity..infinity + 1,
        "number" => 0..infinity + 1,
        "notanumber" => infinity + 1..u64::MAX,
        "normal" => least_normal..infinity,
        _ => 1..least_normal,
    };
    let zero_is_normal = class == "normal";
    let compute = scalar(move |a, _, _| {
        let magnitude = format.magnitude(a);
        u64::from(magnitudes.contains(&magnitude) || zero_is_normal && magnitude == 0).wrapping_neg()
    });
    Some(AluFunction::new(Propagation::Whole, &[ty], 32, compute))
}

/// `selp`: the first input where the third is true, and otherwise the second.
pub(crate) fn select(ty: Type) -> AluFunction {
    let compute = for_width!(ty, T => ternary(|a: T, b: T, first: bool| if first { a } else { b }));
    AluFunction::new(Propagation::Bits, &[ty, ty, Type::Pred], ty.bits(), compute)
}
