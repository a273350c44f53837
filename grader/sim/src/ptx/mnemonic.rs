//! An instruction's name, split into opcode, types and modifiers.

/// A PTX type. The number is its width in bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Type {
    Pred,
    Bits(u32),
    Unsigned(u32),
    Signed(u32),
    U16x2,
    S16x2,
    F16,
    F16x2,
    Bf16,
    Bf16x2,
    F32,
    F64,
}

impl Type {
    pub const B32: Type = Type::Bits(32);
    pub const B64: Type = Type::Bits(64);

    pub fn parse(name: &str) -> Option<Self> {
        Some(match name {
            "pred" => Self::Pred,
            "u16x2" => Self::U16x2,
            "s16x2" => Self::S16x2,
            "f16" => Self::F16,
            "f16x2" => Self::F16x2,
            "bf16" => Self::Bf16,
            "bf16x2" => Self::Bf16x2,
            "f32" => Self::F32,
            "f64" => Self::F64,
            "b128" => Self::Bits(128),
            _ => {
                let (letter, width) = name.split_at_checked(1)?;
                let bits = width.parse().ok().filter(|bits| [8, 16, 32, 64].contains(bits))?;
                match letter {
                    "b" => Self::Bits(bits),
                    "u" => Self::Unsigned(bits),
                    "s" => Self::Signed(bits),
                    _ => return None,
                }
            }
        })
    }

    /// Its width. A predicate is held as 32 equal bits.
    pub fn bits(self) -> u32 {
        match self {
            Self::Bits(bits) | Self::Unsigned(bits) | Self::Signed(bits) => bits,
            Self::F16 | Self::Bf16 => 16,
            Self::F64 => 64,
            _ => 32,
        }
    }

    pub fn bytes(self) -> u32 {
        self.bits() / 8
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::Signed(_))
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Self::Bits(_) | Self::Unsigned(_) | Self::Signed(_))
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F16x2 | Self::Bf16 | Self::Bf16x2 | Self::F32 | Self::F64)
    }

    /// Widens the low bits of `value` to 64, with their sign if the type has one.
    #[inline]
    pub fn extend(self, value: u64) -> u64 {
        let spare = 64u32.saturating_sub(self.bits());
        if self.is_signed() { ((value << spare) as i64 >> spare) as u64 } else { value << spare >> spare }
    }

    /// The number that the low bits of `value` stand for in this integer type.
    pub fn value(self, value: u64) -> i128 {
        if self.is_signed() { (self.extend(value) as i64).into() } else { self.extend(value).into() }
    }

    /// The nearest number that this integer type can hold.
    pub fn saturate(self, value: i128) -> u64 {
        let span = 1i128 << (self.bits().min(64) - u32::from(self.is_signed()));
        value.clamp(if self.is_signed() { -span } else { 0 }, span - 1) as u64
    }
}

/// Decoding takes the modifiers that it honours. Any left over make the instruction unsupported, so an
/// unknown one can never give a wrong answer.
#[derive(Clone)]
pub(crate) struct Mnemonic<'a> {
    pub opcode: &'a str,
    pub types: Vec<Type>,
    modifiers: Vec<&'a str>,
}

impl<'a> Mnemonic<'a> {
    pub fn new(name: &'a str) -> Self {
        let mut parts = name.split('.');
        let opcode = parts.next().unwrap_or_default();
        let types = parts.clone().filter_map(Type::parse).collect();
        Self { opcode, types, modifiers: parts.filter(|part| Type::parse(part).is_none()).collect() }
    }

    /// The instruction's type, if it has exactly one.
    pub fn only_type(&self) -> Option<Type> {
        (self.types.len() == 1).then(|| self.types[0])
    }

    pub fn take(&mut self, modifier: &str) -> bool {
        self.take_any(&[modifier]).is_some()
    }

    pub fn take_any(&mut self, choices: &[&str]) -> Option<&'a str> {
        let index = self.modifiers.iter().position(|modifier| choices.contains(modifier))?;
        Some(self.modifiers.remove(index))
    }

    /// Drops modifiers that cannot change a result, such as cache hints.
    pub fn ignore(&mut self, harmless: impl Fn(&str) -> bool) {
        self.modifiers.retain(|modifier| !harmless(modifier));
    }

    pub fn is_spent(&self) -> bool {
        self.modifiers.is_empty()
    }
}
