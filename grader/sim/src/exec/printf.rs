//! C's `printf` formats.

/// The widest field and the most digits; beyond this a format is a mistake.
const MAX_FIELD: usize = 512;

/// Where a format and its arguments are.
pub(super) trait Memory {
    fn number(&self, address: u64, size: u32) -> Option<u64>;
    fn text(&self, address: u64) -> Vec<u8>;
}

/// The arguments, each at the next multiple of its size.
struct Arguments<'a, M> {
    memory: &'a M,
    next: u64,
    count: u32,
}

impl<M: Memory> Arguments<'_, M> {
    fn take(&mut self, size: u32) -> u64 {
        let address = self.next.checked_next_multiple_of(size.into()).unwrap_or(0);
        self.next = address.wrapping_add(size.into());
        self.count += 1;
        self.memory.number(address, size).unwrap_or(0)
    }
}

/// One `%` conversion.
struct Conversion<'a> {
    flags: &'a [u8],
    left: bool,
    width: usize,
    precision: Option<usize>,
    bits: u32,
    letter: u8,
}

/// The text for the format at `format`, and how many arguments it took.
pub(super) fn format(memory: &impl Memory, format: u64, arguments: u64) -> (Vec<u8>, u32) {
    let format = memory.text(format);
    let mut rest = &format[..];
    let mut out = Vec::new();
    let mut arguments = Arguments { memory, next: arguments, count: 0 };
    loop {
        out.extend(take_while(&mut rest, |byte| byte != b'%'));
        let Some(conversion) =
            rest.split_off_first().and_then(|_| Conversion::parse(&mut rest, &mut arguments))
        else {
            return (out, arguments.count);
        };
        conversion.write(&mut out, &mut arguments);
    }
}

fn take_while<'a>(rest: &mut &'a [u8], wanted: impl Fn(u8) -> bool) -> &'a [u8] {
    let (taken, left) = rest.split_at(rest.iter().take_while(|&&byte| wanted(byte)).count());
    *rest = left;
    taken
}

/// A width or precision: digits, or `*` for the next argument.
fn amount(rest: &mut &[u8], arguments: &mut Arguments<impl Memory>) -> i32 {
    if let Some(after) = rest.strip_prefix(b"*") {
        *rest = after;
        return arguments.take(4) as i32;
    }
    let digits = take_while(rest, |byte| byte.is_ascii_digit());
    digits.iter().fold(0i32, |value, digit| value.saturating_mul(10).saturating_add((digit - b'0').into()))
}

impl<'a> Conversion<'a> {
    fn parse(rest: &mut &'a [u8], arguments: &mut Arguments<impl Memory>) -> Option<Self> {
        let flags = take_while(rest, |byte| b"-+ #0".contains(&byte));
        let width = amount(rest, arguments);
        let dotted = !take_while(rest, |byte| byte == b'.').is_empty();
        let precision =
            dotted.then(|| amount(rest, arguments)).and_then(|digits| usize::try_from(digits).ok());
        let bits = match take_while(rest, |byte| b"hlLzjt".contains(&byte)) {
            b"" => 32,
            b"h" => 16,
            b"hh" => 8,
            _ => 64,
        };
        Some(Self {
            flags,
            left: width < 0 || flags.contains(&b'-'),
            width: (width.unsigned_abs() as usize).min(MAX_FIELD),
            precision: precision.map(|digits| digits.min(MAX_FIELD)),
            bits,
            letter: *rest.split_off_first()?,
        })
    }

    fn has(&self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }

    fn sign(&self, negative: bool) -> &'static str {
        [("-", negative), ("+", self.has(b'+')), (" ", self.has(b' '))]
            .iter()
            .find(|sign| sign.1)
            .map_or("", |sign| sign.0)
    }

    fn write(&self, out: &mut Vec<u8>, arguments: &mut Arguments<impl Memory>) {
        let (prefix, mut body, zeros_allowed) = match self.letter {
            b'd' | b'i' | b'u' | b'o' | b'x' | b'X' => {
                let (prefix, digits) = self.integer(arguments.take(self.bits.max(32) / 8));
                (prefix, digits.into_bytes(), self.precision.is_none())
            }
            b'f' | b'F' | b'e' | b'E' | b'g' | b'G' | b'a' | b'A' => {
                let value = f64::from_bits(arguments.take(8));
                (self.sign(value.is_sign_negative()), self.real(value.abs()).into_bytes(), value.is_finite())
            }
            b'c' => ("", vec![arguments.take(4) as u8], false),
            b's' => ("", arguments.memory.text(arguments.take(8)), false),
            b'p' => ("0x", format!("{:x}", arguments.take(8)).into_bytes(), false),
            b'%' => return out.push(b'%'),
            other => return out.extend([b'%', other]),
        };
        match (self.letter, self.precision) {
            (b's', Some(most)) => body.truncate(most),
            (b'A'..=b'Z', _) => body.make_ascii_uppercase(),
            _ => {}
        }
        let padding = |byte| vec![byte; self.width.saturating_sub(prefix.len() + body.len())];
        out.extend(match (self.left, zeros_allowed && self.has(b'0')) {
            (true, _) => [prefix.as_bytes(), &body, &padding(b' ')].concat(),
            (false, true) => [prefix.as_bytes(), &padding(b'0'), &body].concat(),
            (false, false) => [&padding(b' '), prefix.as_bytes(), &body].concat(),
        });
    }

    fn integer(&self, bits: u64) -> (&'static str, String) {
        let spare = 64 - self.bits;
        let digits = self.precision.unwrap_or(1);
        let (signed, unsigned) = ((bits << spare) as i64 >> spare, bits << spare >> spare);
        let marked = |prefix| if self.has(b'#') && unsigned != 0 { prefix } else { "" };
        match self.letter {
            b'd' | b'i' => (self.sign(signed < 0), format!("{:0digits$}", signed.unsigned_abs())),
            b'u' => ("", format!("{unsigned:0digits$}")),
            b'o' => (marked("0"), format!("{unsigned:0digits$o}")),
            letter => (marked(if letter == b'x' { "0x" } else { "0X" }), format!("{unsigned:0digits$x}")),
        }
    }

    fn real(&self, magnitude: f64) -> String {
        let digits = self.precision.unwrap_or(6);
        match self.letter.to_ascii_lowercase() {
            _ if magnitude.is_nan() => "nan".to_owned(),
            _ if magnitude.is_infinite() => "inf".to_owned(),
            b'f' => format!("{magnitude:.digits$}"),
            b'a' => hexadecimal(magnitude),
            b'e' => {
                let (mantissa, exponent) = scientific(magnitude, digits);
                format!("{mantissa}e{exponent:+03}")
            }
            _ => self.general(magnitude, digits.max(1) - 1),
        }
    }

    /// `%g`: the shorter of the two notations, without trailing zeros.
    fn general(&self, magnitude: f64, decimals: usize) -> String {
        let trim = |text: String| match text.contains('.') && !self.has(b'#') {
            true => text.trim_end_matches('0').trim_end_matches('.').to_owned(),
            false => text,
        };
        match scientific(magnitude, decimals) {
            (_, exponent) if (-4..=decimals as i32).contains(&exponent) => {
                trim(format!("{magnitude:.*}", (decimals as i32 - exponent) as usize))
            }
            (mantissa, exponent) => format!("{}e{exponent:+03}", trim(mantissa)),
        }
    }
}

fn scientific(magnitude: f64, decimals: usize) -> (String, i32) {
    let text = format!("{magnitude:.decimals$e}");
    let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    (mantissa.to_owned(), exponent.parse().unwrap_or(0))
}

fn hexadecimal(magnitude: f64) -> String {
    let (biased, fraction) = ((magnitude.to_bits() >> 52) as i32, magnitude.to_bits() << 12 >> 12);
    let exponent = if magnitude == 0.0 { 0 } else { biased.max(1) - 1023 };
    let mantissa = format!("{}.{fraction:013x}", biased.min(1));
    format!("0x{}p{exponent:+}", mantissa.trim_end_matches('0').trim_end_matches('.'))
}
