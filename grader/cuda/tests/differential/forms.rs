//! Every form of arithmetic, atomic and warp instruction that the simulator has.

/// Each row is a pattern, then the types of its result and operands. `<a|b>` stands for each choice in turn,
/// and `T` and `U` for the row's last and last but one choices. A bare instruction takes `R, X, Y, Z`, the
/// result and operand registers; a longer text names them itself. `$slot` is 8 bytes of global memory.
///
/// A float from `set` goes through memory, because the card gives 1 and not 1.0 if it is widened at once.
const PATTERNS: &str = "
<add|sub|min|max|div|rem|mul.lo|mul.hi>.<s16|u16|s32|u32|s64|u64> : T T T
mad.<lo|hi>.<s16|u16|s32|u32|s64|u64> : T T T T
sad.<s16|u16|s32|u32|s64|u64> : T T T T
<neg|abs>.<s16|s32|s64> : T T
<add.sat|sub.sat|min.relu|max.relu>.s32 : s32 s32 s32
mad.hi.sat.s32 : s32 s32 s32 s32
mul.wide.<s16|u16> : b32 T T
mul.wide.<s32|u32> : b64 T T
mad.wide.<s16|u16> : b32 T T b32
mad.wide.<s32|u32> : b64 T T b64
mul24.<lo|hi>.<s32|u32> : T T T
mad24.<lo|hi>.<s32|u32> : T T T T
<add|min|max>.<u16x2|s16x2> : T T T
add.cc.<u32> R, X, Y; addc.cc.T R, R, Z; addc.T R, R, 0 : T T T T
add.cc.<u64> R, X, Y; addc.cc.T R, R, Z; addc.T R, R, 0 : T T T T
sub.cc.<u32|u64> R, X, Y; subc.cc.T R, R, Z; subc.T R, R, 0 : T T T T
mad.lo.cc.<u32|s32|u64> R, X, Y, Z; madc.hi.T R, X, Y, R : T T T T
<and|or|xor>.<pred|b16|b32|b64> : T T T
not.<pred|b16|b32|b64> : T T
cnot.<b16|b32|b64> : T T
shl.<b16|b32|b64> : T T count
shr.<b16|u16|s16|b32|u32|s32|b64|u64|s64> : T T count
<shl.b32|shr.u32|shr.s32> : b32 b32 u32
shf.<l|r>.<wrap|clamp>.b32 : b32 b32 b32 count
prmt.b32<|.f4e|.b4e|.rc8|.ecl|.ecr|.rc16> : b32 b32 b32 b32
lop3.b32 R, X, Y, Z, <0x96|0xe8|0xca|0x1b> : b32 b32 b32 b32
brev.<b32|b64> : T T
<popc|clz>.<b32|b64> : u32 T
bfind<|.shiftamt>.<u32|s32|u64|s64> : u32 T
bfe.<u32|s32|u64|s64> : T T count count
bfi.<b32|b64> R, X, Y, Z, 13 : T T T count
bfi.<b32|b64> R, X, Y, 9, Z : T T T count
bmsk.<clamp|wrap>.b32 : b32 count count
szext.<clamp|wrap>.<u32|s32> : T T count
and.b32 Y, Y, 31; sub.s32 Z, Z, 36; shr.s32 Z, Z, 2; fns.b32 R, X, Y, Z : b32 b32 count count
dp4a.<u32|s32>.<u32|s32> : b32 b32 b32 b32
dp2a.<lo|hi>.<u32|s32>.<u32|s32> : b32 b32 b32 b32
v<add|sub|absdiff|min|max|avrg><2|4>.<u32|s32>.T.T : b32 b32 b32 b32
v<add|sub|absdiff><2|4>.<u32|s32>.T.T.sat : b32 b32 b32 b32
vabsdiff<2|4>.<u32|s32>.T.T.add : b32 b32 b32 b32
vset<2|4>.<u32.u32|s32.s32>.<eq|lt|ge> : b32 b32 b32 b32
v<add|sub|absdiff|min|max>.<u32|s32>.T.T.sat : b32 b32 b32
mov.b32 R, {X, Y} : b32 b16 b16
mov.b64 R, {X, Y} : b64 b32 b32
mov.b64 R, {X, Y, Z, X} : b64 b16 b16 b16
mov.b32 {_, R}, X : b16 b32
mov.b64 {_, R}, X : b32 b64
mov.b64 {_, _, R, _}, X : b16 b64
selp.<b16|b32|b64|f32|f64> : T T T pred
slct.<b32|b64>.<s32|f32> : U U U T
setp.<eq|ne|lt|le|gt|ge>.<s16|u16|s32|u32|s64|u64> : pred T T
setp.<lo|ls|hi|hs>.u32 : pred u32 u32
setp.<eq|ne|lt|le|gt|ge|equ|neu|ltu|leu|gtu|geu|num|nan>.<f16|bf16|f32|f64> : pred T T
setp.<eq|lt>.ftz.<f16|f32> : pred T T
setp.lt.<and|or|xor>.s32 R, X, Y, !Z : pred s32 s32 pred
setp.lt.<and|or|xor>.f32 $spare|R, X, Y, Z : pred f32 f32 pred
setp.<lt|neu>.f16x2 $spare|R, X, Y : pred f16x2 f16x2
set.<lt|eq>.<u32|s32>.<s32|u64|f32|f64> : U T T
set.<lt|eq>.f32.<s32|u64|f64> : f32 T T
set.<lt|geu>.<f16x2|u32>.f16x2 : b32 f16x2 f16x2
set.<lt|eq>.f32.f32 R, X, Y; st.volatile.b32 [$slot], R; ld.volatile.b32 R, [$slot] : f32 f32 f32
set.gt.f16.f32 R, X, Y; st.volatile.b16 [$slot], R; ld.volatile.b16 R, [$slot] : f16 f32 f32
mul.<rn|rz|rm|rp>.ftz.f32 R, X, 0f3F7FFFFE : f32 f32 f32
fma.rn.ftz.f32 R, X, <0f3F7FFFFE|0f3F7FFFFF>, 0f00000000 : f32 f32 f32
set.gt.f16.f16 : f16 f16 f16
testp.<finite|infinite|number|notanumber|normal|subnormal>.<f32|f64> : pred T
<add|sub|mul|div>.<rn|rz|rm|rp>.<f32|f64> : T T T
<add|sub|mul|div>.<rn|rz>.ftz.f32 : f32 f32 f32
<add|sub|mul>.rn.sat.f32 : f32 f32 f32
<fma|mad>.<rn|rz|rm|rp>.<f32|f64> : T T T T
fma.rn.<ftz|sat|ftz.sat>.f32 : f32 f32 f32 f32
<sqrt|rcp>.<rn|rz|rm|rp>.<f32|f64> : T T
<sqrt|rcp>.rn.ftz.f32 : f32 f32
<neg|abs>.<f16|f16x2|bf16|bf16x2|f32|f64> : T T
<neg|abs>.ftz.<f16|f32> : T T
<min|max>.<f16|f16x2|bf16|bf16x2|f32|f64> : T T T
<min|max>.<NaN|ftz|xorsign.abs>.<f16|f16x2|f32> : T T T
copysign.<f32|f64> : T T T
<add|sub|mul>.rn.<f16|f16x2|bf16|bf16x2> : T T T
<add|mul>.rn.<ftz|sat>.<f16|f16x2> : T T T
fma.rn<|.relu>.<f16|f16x2|bf16|bf16x2> : T T T T
fma.rn.<ftz|sat>.<f16|f16x2> : T T T T
cvt.<u8|s8|u16|s16|u32|s32|u64|s64>.<u8|s8|u16|s16|u32|s32|u64|s64> : U T
cvt.sat.<u8|s8|u16|s16>.<u32|s32|s64> : U T
cvt.sat.<u32|s32>.<u64|s64> : U T
cvt.sat.u32.s32 : u32 s32
cvt.<u8|s8|s16>.s32 : b32 s32
cvt.<s32|s64>.s8 : T b32
cvt.pack.sat.<u16|s16>.s32 : b32 s32 s32
cvt.pack.sat.<u8|s8>.s32.b32 : b32 s32 s32 b32
cvt.<rni|rzi|rmi|rpi>.<u8|s8|u16|s16|u32|s32|u64|s64>.<f16|f32|f64> : U T
cvt.<rmi|rpi>.ftz.s32.f32 : s32 f32
cvt.<rn|rz|rm|rp>.<f16|f32|f64>.<u8|s8|u16|s16|u32|s32|u64|s64> : U T
cvt.<rni|rzi|rmi|rpi>.<f16|f32|f64>.T : T T
cvt.<rn|rz|rm|rp>.<f16|f32>.f64 : T f64
cvt.<rn|rz|rm|rp>.f16.f32 : f16 f32
cvt.<rn|rz><|.relu|.satfinite>.<bf16|f16>.f32 : T f32
cvt.<rn|rz><|.relu>.<f16x2|bf16x2>.f32 : T f32 f32
cvt.<f32|f64>.f16 : T f16
cvt.f32.bf16 : f32 bf16
cvt<|.ftz>.f64.f32 : f64 f32
cvt.rn.<ftz|sat>.f32.f64 : f32 f64
cvt.<sat|ftz>.f32.f32 : f32 f32
cvt.sat.f64.f64 : f64 f64
st.b32 [$slot], X; atom.global.<add.u32|min.s32|min.u32|max.s32|max.u32|inc.u32|dec.u32|and.b32|or.b32|xor.b32|exch.b32> X, [$slot], Y; ld.b32 R, [$slot]; add.u32 R, R, X : b32 b32 b32
st.b64 [$slot], X; atom.<add.u64|min.s64|min.u64|max.s64|max.u64|and.b64|or.b64|xor.b64|exch.b64> X, [$slot], Y; ld.b64 R, [$slot]; add.u64 R, R, X : b64 b64 b64
st.<b16|b32|b64> [$slot], X; atom.cas.T X, [$slot], Y, Z; ld.T R, [$slot] : T T T T
st.<f32|f64> [$slot], X; red.global.add.T [$slot], Y; ld.volatile.T R, [$slot] : T T T
st.b16 [$slot], X; atom.add.noftz.<f16|bf16> X, [$slot], Y; ld.b16 R, [$slot] : T T T
st.b32 [$slot], X; atom.add.noftz.<f16x2|bf16x2> X, [$slot], Y; ld.b32 R, [$slot] : T T T
st.b64 [$slot], X; ld.<u8|s8|u16|s16|u32|s32> R, [$slot+4] : b64 b64
st.b64 [$slot], X; st.<u8|u16|u32> [$slot+4], Y; ld.b64 R, [$slot] : b64 b64 b64
shfl.sync.<up|down|bfly|idx>.b32 R, X, Y, <0|31|0x100f|0x181f|0x1800>, -1 : b32 b32 count
shfl.sync.<up|down|bfly|idx>.b32 X|R, X, Y, <0x101f|0x1000>, -1 : pred b32 count
vote.sync.ballot.b32 R, <X|!X>, -1 : b32 pred
setp.lt.u32 $spare, X, <0|2|71>; vote.sync.<all|any|uni>.pred R, $spare, -1 : pred count
match.<any|all>.sync.<b32|b64> R, Y, -1 : b32 T T
redux.sync.<add.s32|min.s32|min.u32|max.s32|max.u32|and.b32|or.b32|xor.b32> R, X, -1 : b32 b32
mov.u32 R, %%<laneid|lanemask_eq|lanemask_lt|lanemask_le|lanemask_gt|lanemask_ge|tid.x|ntid.x|ctaid.x|nctaid.x> : b32 b32
<rcp|sqrt|rsqrt|ex2|lg2|sin|cos>.approx<|.ftz>.f32 : f32 f32
div.<approx|full><|.ftz>.f32 : f32 f32 f32
tanh.approx.<f16|f32> : T T
ex2.approx.f16 : f16 f16
<rcp.approx.ftz|rsqrt.approx.ftz|rsqrt.approx>.f64 : f64 f64
";

#[derive(Clone)]
pub struct Form {
    pub text: String,
    pub result: String,
    pub operands: Vec<String>,
}

/// Each way of making the choices in `pattern`, with the choices made.
fn expand(pattern: &str) -> Vec<(String, Vec<&str>)> {
    let Some((before, rest)) = pattern.split_once('<') else { return vec![(pattern.to_owned(), Vec::new())] };
    let (choices, after) = rest.split_once('>').unwrap();
    let with = |choice| {
        expand(after)
            .into_iter()
            .map(move |(text, later)| (format!("{before}{choice}{text}"), [vec![choice], later].concat()))
    };
    choices.split('|').flat_map(with).collect()
}

pub fn all() -> Vec<Form> {
    let mut forms: Vec<Form> = Vec::new();
    for (pattern, types) in PATTERNS.lines().filter_map(|line| line.split_once(" : ")) {
        for (text, choices) in expand(pattern) {
            let from_end = |back: usize| choices.iter().rev().nth(back).copied().unwrap_or("");
            let fill = |text: &str| text.replace('T', from_end(0)).replace('U', from_end(1));
            let mut types = types.split(' ').map(fill);
            let form = Form { text: fill(&text), result: types.next().unwrap(), operands: types.collect() };
            if !forms.iter().any(|known| known.name() == form.name()) {
                forms.push(form);
            }
        }
    }
    forms
}

impl Form {
    pub fn name(&self) -> String {
        format!("{} : {} {}", self.text, self.result, self.operands.join(" "))
    }

    /// For an approximate instruction, the relative and absolute error that the PTX manual allows, with half a
    /// unit in the last place added for the simulator's own rounding.
    pub fn tolerance(&self) -> Option<(f64, f64)> {
        let ulps = |count: f64| (count + 0.5) * f64::from(f32::EPSILON);
        let opcode = self.text.split('.').next()?;
        (self.text.contains(".approx") || self.text.contains(".full")).then(|| {
            match (opcode, self.result.as_str()) {
                (_, "f16") => (2f64.powf(-9.9) + 2f64.powi(-11), 2f64.powi(-24)),
                (_, "f64") if self.text.contains("ftz") => (2f64.powi(-19), 0.0),
                (_, "f64") => (2.0 * f64::EPSILON, 0.0),
                ("sin" | "cos", _) => (0.0, 2f64.powf(-20.5) + ulps(0.0) / 2.0),
                ("lg2", _) => (ulps(2.0), 2f64.powi(-22)),
                ("tanh", _) => (2f64.powi(-11), 0.0),
                ("rcp" | "sqrt", _) => (ulps(1.0), 2f64.powi(-149)),
                _ => (ulps(2.0), 2f64.powi(-148)),
            }
        })
    }
}
