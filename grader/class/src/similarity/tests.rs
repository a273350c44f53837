use parlab_base::files::MAX_SOURCE_BYTES;
use parlab_reference::Rng;

use super::*;

const PLAIN: &str = include_str!("../../../../labs/sobel/solution/01-plain/cpu.rs");
const STUB: &str = include_str!("../../../../labs/sobel/stub/cpu.rs");
const OTHER: &str = include_str!("../../../../labs/sobel/solution/02-row-slices/cpu.rs");
const KERNEL: &str = include_str!("../../../../labs/sobel/solution/01-plain/kernel.cu");
const KERNEL_STUB: &str = include_str!("../../../../labs/sobel/stub/kernel.cu");

fn prints(text: &str) -> Fingerprints {
    Fingerprints::of([text].into_iter(), &Fingerprints::given([STUB, KERNEL_STUB].into_iter()))
}

fn overlap(first: &str, second: &str) -> f64 {
    prints(first).overlap(&prints(second))
}

fn expression(rng: &mut Rng) -> String {
    let term = |_| format!("{} {} ", rng.below(100_000), ["+", "*", "^", "|"][rng.below(4)]);
    (0..4).map(term).collect::<String>() + "1"
}

/// About `bytes` of items, each of which `item` makes from a name and an expression.
fn padding(rng: &mut Rng, bytes: usize, item: impl Fn(String, String) -> String) -> String {
    let mut text = String::new();
    while text.len() < bytes {
        text += &item(format!("pad{}", text.len()), expression(rng));
    }
    text
}

fn functions(rng: &mut Rng, bytes: usize) -> String {
    padding(rng, bytes, |name, value| {
        format!("#[allow(dead_code)]\npub fn {name}(x: u64) -> u64 {{ let y = {value}; x + y }}\n")
    })
}

/// `text` with a line of `junk` after each of its statements.
fn interleaved(text: &str, mut junk: impl FnMut() -> String) -> String {
    let line = |line: &str| match line.starts_with(' ') && line.ends_with(';') {
        true => format!("{line}\n{}\n", junk()),
        false => format!("{line}\n"),
    };
    text.lines().map(line).collect()
}

#[test]
fn new_names_comments_and_layout_hide_no_copy() {
    let disguised = PLAIN.replace("row", "zeile").replace("width", "w").replace(";\n", "; /* mine */\n\n");
    assert!(overlap(PLAIN, &disguised) > 0.95);
    assert!(overlap(PLAIN, OTHER) < 0.6);
}

#[test]
fn a_lone_quote_hides_no_copy() {
    for line in [r#"const QUOTE: char = '"';"#, r#"const QUOTE: &str = "\"";"#, "\""] {
        assert!(overlap(PLAIN, &format!("{line}\n{PLAIN}")) > 0.95, "{line}");
    }
}

#[test]
fn no_padding_hides_a_copy_or_makes_one_of_other_work() {
    let mut rng = Rng::new(3);
    let half = MAX_SOURCE_BYTES as usize / 2 - PLAIN.len();
    let around = [functions(&mut rng, half), functions(&mut rng, half)];
    for pad in [
        &mut (|text: &str| format!("{}{text}{}", around[0], around[1])) as &mut dyn FnMut(&str) -> String,
        &mut |text| interleaved(text, || format!("std::hint::black_box({});", expression(&mut rng))),
        &mut |text| interleaved(text, || "if width == usize::MAX { return; }".to_owned()),
        // The copy looks unused here.
        &mut |text| format!("mod unused {{ {text} }}\npub fn sobel() {{}}"),
    ] {
        let [copy, other] = [PLAIN, OTHER].map(|text| prints(&pad(text)));
        assert!(prints(PLAIN).overlap(&copy) > 0.95 && prints(PLAIN).overlap(&other) < 0.6);
    }
}

#[test]
fn two_copies_are_found_though_each_has_padding_of_its_own() {
    let table = |rng: &mut Rng| (0..5000).map(|_| format!("({}, -0.5), ", rng.bits())).collect::<String>();
    let kinds: [&dyn Fn(&mut Rng) -> String; 6] = [
        &|rng| functions(rng, 20_000) + PLAIN + &functions(rng, 20_000),
        &|rng| format!("{PLAIN}\nuse self::T as U;\nstatic T: [(u64, f32); 5000] = [{}];", table(rng)),
        &|rng| interleaved(PLAIN, || functions(rng, 500)),
        &|rng| interleaved(PLAIN, || format!("let _unused = {};", expression(rng))),
        &|rng| interleaved(PLAIN, || format!("if false {{ dbg!({}); }}", expression(rng))),
        &|rng| {
            let dead = |name, value| {
                format!("#pragma once\n__device__ int {name}(int x) {{ return x + {value}; }}\n")
            };
            padding(rng, 20_000, dead)
                + &interleaved(KERNEL, || format!("const int spare = {};", expression(rng)))
        },
    ];
    let mut rng = Rng::new(4);
    for (kind, padded) in kinds.iter().enumerate() {
        let share = overlap(&padded(&mut rng), &padded(&mut rng));
        assert!(share > 0.9, "{kind}: {share}");
    }
}

#[test]
fn a_pair_is_found_in_a_crowd_that_shares_much_and_so_is_a_large_ring_and_a_padded_copy() {
    let mut rng = Rng::new(1);
    let mut prints = |count| Vec::from_iter((0..count).map(|_| rng.bits() << 8 | u64::from(GRAM_WEIGHT)));
    let common = prints(30);
    let mut sets: Vec<_> = (0..501).map(|_| [common.clone(), prints(70)].concat()).collect();
    sets[499] = sets[250].clone();
    sets.extend(vec![sets[500].clone(); 100]);
    // Two pad with the same, and so are each other's likeliest candidates.
    let padding = prints(50_000);
    sets.extend([7, 500].map(|source| [sets[source].clone(), padding.clone(), prints(50_000)].concat()));
    let piece =
        |set| Fingerprints { measures: [vec![PrintSet::from_iter(set)], Vec::new()], ..Default::default() };
    let pieces: Vec<_> = sets.into_iter().map(piece).collect();
    let flagged =
        nearest(&pieces).into_iter().enumerate().filter(|(_, near)| near.is_some_and(|near| near.1 > 0.8));
    assert_eq!(
        flagged.map(|(number, _)| number).collect::<Vec<_>>(),
        [7, 250].into_iter().chain(499..603).collect::<Vec<_>>()
    );
}

#[test]
fn matching_lines_leave_out_the_stub_and_the_padding() {
    let stub = "pub fn scale(input: &[f32], output: &mut [f32]) {\n    todo!()\n}\n";
    let first = "pub fn scale(input: &[f32], output: &mut [f32]) {
        let top = input.iter().copied().fold(f32::MIN, f32::max);

        output.iter_mut().zip(input)
            .for_each(|(out, value)| *out = value / top);
        println!(\"done\");
    }";
    let second = "/* My own
        work. */
    pub fn scale(a: &[f32], b: &mut [f32]) {
        let most = a.iter().copied().fold(f32::MIN, f32::max);
        while a.len() > usize::MAX >> 1 { std::thread::yield_now() }
        b.iter_mut().zip(a).for_each(|(y, x)| *y = x / most);
    }";
    assert_eq!(matching_lines(first, second, stub), [vec![2..=5], vec![4..=4, 6..=6]]);
    assert!(matching_lines(stub, stub, stub).iter().all(Vec::is_empty));
}

#[test]
fn any_text_gives_ranges_that_are_in_order_and_within_it() {
    let pieces = [
        "/", "*", "\"", "'", "\\", "é", "\n", ".", "a ", "(", ")", "{", "}", "[", "#", ";", "=", "1 ", "→",
        "let ", "pub",
    ];
    let mut rng = Rng::new(2);
    let given = Fingerprints::given(["fn a() {}"].into_iter());
    for _ in 0..2000 {
        let text: String = (0..rng.below(60)).map(|_| pieces[rng.below(pieces.len())]).collect();
        let prints = Fingerprints::of([text.as_str()].into_iter(), &given);
        assert!([0.0, 1.0].contains(&prints.overlap(&prints)), "{text}");
        let [ranges, _] = matching_lines(&text, &text, "");
        assert!(ranges.windows(2).all(|pair| pair[0].end() < pair[1].start()), "{text}");
        assert!(
            ranges.iter().all(|range| *range.start() > 0 && *range.end() <= text.lines().count()),
            "{text}"
        );
    }
}
