//! Every instruction form on edge values, through inline PTX.

use std::collections::BTreeMap;

use parlab_cuda::*;

use crate::answers::{self, Answers};
use crate::edges::{self, CASES, float_layout, register_bits};
use crate::forms::{self, Form};
use crate::support::{self, NVRTC, TestLaunch};

/// Of an approximate form's cases, every so-manieth is kept.
const SAMPLE_STEP: usize = 11;

/// A statement that runs `form` on the `unsigned long long`s `x`, `y` and `z` and sets `r`.
fn statement(form: &Form) -> String {
    let names = &["R", "X", "Y", "Z"][..=form.operands.len()];
    let mut text = String::from(".reg .pred spare; ");
    for (index, (name, ty)) in names.iter().zip([&form.result].into_iter().chain(&form.operands)).enumerate()
    {
        text += &match (register_bits(ty), index) {
            (1, 0) => ".reg .pred R; ".to_owned(),
            (1, _) => format!(".reg .pred {name}; setp.ne.u64 {name}, %{index}, 0; "),
            (bits, 0) => format!(".reg .b{bits} R; "),
            (bits, _) => format!(".reg .b{bits} {name}; cvt.u{bits}.u64 {name}, %{index}; "),
        };
    }
    text += &form.text.replace("$slot", "%4").replace("$spare", "spare");
    if !form.text.contains(' ') {
        text += &format!(" {}", names.join(", "));
    }
    text += &match register_bits(&form.result) {
        1 => "; selp.u64 %0, 1, 0, R;".to_owned(),
        bits => format!("; cvt.u64.u{bits} %0, R;"),
    };
    format!(r#"asm volatile("{{ {text} }}" : "=l"(r) : "l"(x), "l"(y), "l"(z), "l"(out) : "memory");"#)
}

fn kernel(number: usize, forms: &[Form]) -> String {
    let body: String =
        forms.iter().map(|form| format!("  {} *out = r; out += {CASES};\n", statement(form))).collect();
    format!(
        "__global__ void group{number}(const unsigned long long* in, unsigned long long* out, int) {{
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned long long x = in[3 * i], y = in[3 * i + 1], z = in[3 * i + 2], r;
  out += i;\n{body}}}\n"
    )
}

/// Each form with its result for each case. Forms with the same operand types share a kernel.
fn results(device: &mut dyn Device) -> Vec<(Form, Vec<u64>)> {
    let mut groups: BTreeMap<Vec<String>, Vec<Form>> = BTreeMap::new();
    forms::all().into_iter().for_each(|form| groups.entry(form.operands.clone()).or_default().push(form));
    let source: String = groups.values().enumerate().map(|(number, forms)| kernel(number, forms)).collect();
    let module = support::load(device, "forms.cu", &source);
    let mut results = Vec::new();
    for (number, (types, forms)) in groups.into_iter().enumerate() {
        let operand =
            |slot: usize| types.get(slot % 3).map_or(0, |ty| edges::operand(ty, slot / 3, slot % 3));
        let input: Vec<u8> = (0..3 * CASES).map(operand).flat_map(u64::to_le_bytes).collect();
        let kernel = &format!("group{number}");
        let shape = LaunchShape::linear(CASES as u32 / 256, 256);
        let job = TestLaunch {
            kernel,
            shape,
            element: ScalarType::U64,
            input: &input,
            output_elements: CASES * forms.len(),
        };
        let ran = support::run(device, module, &job);
        assert_eq!(ran.complaint(), None, "forms on {types:?}");
        results
            .extend(forms.into_iter().zip(answers::words(&ran.output, 8).chunks(CASES).map(<[u64]>::to_vec)));
    }
    results
}

/// Which operand's payload a double NaN inherits depends on how `ptxas` orders them, so all count as one.
fn comparable(form: &Form, values: &[u64]) -> Vec<u64> {
    let is_nan = |bits| form.result == "f64" && f64::from_bits(bits).is_nan();
    let values = values.iter().map(|&bits| if is_nan(bits) { f64::NAN.to_bits() } else { bits });
    values.step_by(if form.tolerance().is_some() { SAMPLE_STEP } else { 1 }).collect()
}

fn real(ty: &str, bits: u64) -> f64 {
    let (exponent_bits, fraction_bits) = float_layout(ty).unwrap();
    let top = (1 << exponent_bits) - 1;
    let fraction = bits & ((1 << fraction_bits) - 1);
    let magnitude = match (bits >> fraction_bits) as i32 & top {
        _ if ty == "f64" => return f64::from_bits(bits),
        biased if biased == top && fraction == 0 => f64::INFINITY,
        biased if biased == top => f64::NAN,
        biased => {
            (fraction + (u64::from(biased > 0) << fraction_bits)) as f64
                * 2f64.powi(biased.max(1) - top / 2 - fraction_bits as i32)
        }
    };
    if bits >> (exponent_bits + fraction_bits) == 0 { magnitude } else { -magnitude }
}

fn disagreement(form: &Form, values: &[u64], answer: &str) -> Option<String> {
    let values = comparable(form, values);
    let Some((relative, absolute)) = form.tolerance() else {
        return (answers::digest(&values) != answer).then(|| form.name());
    };
    values.iter().zip(answers::unlisted(answer)).enumerate().find_map(|(sample, (&ours, theirs))| {
        let operand = real(&form.result, edges::operand(&form.result, sample * SAMPLE_STEP, 0));
        let (ours, theirs) = (real(&form.result, ours), real(&form.result, theirs));
        // The manual bounds the error of the sine and cosine only within one turn.
        let unbounded = matches!(&form.text[..3], "sin" | "cos")
            && operand.is_finite()
            && operand.abs() > std::f64::consts::TAU;
        let close = ours.is_finite() && (ours - theirs).abs() <= relative * ours.abs() + absolute;
        let agrees = unbounded || close || ours == theirs || ours.is_nan() && theirs.is_nan();
        (!agrees)
            .then(|| format!("{}: {ours:e} for {operand:e}, where the card gives {theirs:e}", form.name()))
    })
}

#[test]
fn every_form_agrees_with_the_card_on_edge_values() {
    assert_every_form_agrees(SimulatorMode::Check);
}

#[test]
fn every_form_agrees_with_the_card_on_the_quick_path() {
    assert_every_form_agrees(SimulatorMode::Plain);
}

fn assert_every_form_agrees(mode: SimulatorMode) {
    let Some(toolchain) = &*NVRTC else { return };
    let answers = Answers::parse(include_str!("answers/instructions.txt"));
    let results = results(&mut *Simulated::open(toolchain, mode).unwrap());
    let wrong: Vec<_> = results
        .iter()
        .filter_map(|(form, values)| disagreement(form, values, answers.of(&form.name())))
        .collect();
    assert!(wrong.is_empty(), "{} of {} forms differ:\n{}", wrong.len(), results.len(), wrong.join("\n"));
}

#[test]
#[ignore = "needs a card; writes the answers"]
fn record() {
    let mut card = support::card();
    let results = results(&mut *card);
    let lines = results.iter().map(|(form, values)| {
        let write = if form.tolerance().is_some() { answers::listed } else { answers::digest };
        (form.name(), write(&comparable(form, values)))
    });
    answers::save("instructions.txt", &card.info().name, lines);
}
