//! Every element type, and the files that fill arrays.

use parlab_reference::Array;
use parlab_reference::formats::npy;

use super::with_lab;
use crate::support::{AssertExt, Sandbox, edited};

const TYPES: &str = r#"
format = 1
kind = "custom"
title = "Every type"
tracks.cpu = { files = ["cpu.rs"], points = { correct = 1 } }
case = [{ name = "some", input = { n = 70, shift = -3 } }]

[problem]
function = "mix"
parameters = [
    { name = "wide", type = "u64", shape = ["n"], values = "bits()" },
    { name = "picks", type = "u16", shape = ["n"], values = "integers(0, n - 1)" },
    { name = "small", type = "i8", shape = ["n"] },
    { name = "picked", type = "u64", shape = ["n"], role = "out" },
    { name = "scaled", type = "f64", shape = ["n"], role = "out" },
    { name = "halves", type = "f32", shape = ["n"], role = "out" },
    { name = "n", type = "u32" },
    { name = "shift", type = "i16", default = 0 },
    { name = "factor", type = "f64", default = 0.1 },
]
size = { count = "n", unit = "values" }
work = { count = "n", unit = "values" }
"#;

const IN_RUST: &str = "pub fn mix(wide: &[u64], picks: &[u16], small: &[i8], picked: &mut [u64], scaled: &mut [f64], halves: &mut [f32], n: u32, shift: i16, factor: f64) {
    for i in 0..n as usize {
        picked[i] = wide[picks[i] as usize] | 1 << 63;
        scaled[i] = f64::from(i16::from(small[i]) + shift) * factor;
        halves[i] = f32::from(small[i]) / 2.0;
    }
}";

const IN_C: &str = "void mix(const uint64_t *wide, const uint16_t *picks, const int8_t *small, uint64_t *picked, double *scaled, float *halves, uint32_t n, int16_t shift, double factor) {
    for (uint32_t i = 0; i < n; i++) picked[i] = wide[picks[i]] | 1ull << 63, scaled[i] = (small[i] + shift) * factor, halves[i] = small[i] / 2.0f;
}";

#[test]
fn every_type_reaches_both_languages_and_comes_back_exactly() {
    let sandbox = Sandbox::new();
    sandbox
        .write("types/lab.toml", TYPES)
        .write("types/baseline/cpu.rs", IN_RUST)
        .run("lab stub types")
        .code(0);
    let check = |code: &str| sandbox.write("work/cpu.c", code).run("check types --dir work --json");
    check(IN_C).code(0);
    // In f64 these would be equal.
    assert!(
        check(&edited(IN_C, "| 1ull << 63", "| 1ull << 63 | 1")).code(1).track()["message"]
            .to_string()
            .contains("off by 1,")
    );
    assert!(
        check(&edited(IN_C, "* factor", "* (float)factor")).code(1).track()["message"]
            .to_string()
            .contains("scaled[")
    );

    let numbers = vec![u64::MAX, u64::MAX - 1];
    sandbox.write("wide.npy", npy::encode(&[2], &Array::U64(numbers.clone())));
    sandbox.write("wide.csv", format!("wide\n{}\n{}\n", numbers[0], numbers[1]));
    let run = |files: &str| {
        sandbox.run(&format!("run types {files} --solution baseline --set picks=ramp(1,-1)")).code(0)
    };
    run("wide.npy -o out.txt");
    assert_eq!(sandbox.read("out.txt"), format!("{}\n{}\n", numbers[1], numbers[0]));
    run("wide.csv -o out.npy");
    assert_eq!(
        npy::decode(&std::fs::read(sandbox.path("out.npy")).unwrap()).unwrap(),
        (vec![2], Array::U64(vec![numbers[1], numbers[0]]))
    );
}

#[test]
fn a_matrix_or_a_graph_fills_several_arrays_and_sets_their_sizes() {
    let sandbox = with_lab("spmv");
    let run = |arguments: &str| sandbox.run(&format!("run spmv {arguments} -o y.txt"));
    let written = || Vec::from_iter(sandbox.read("y.txt").lines().map(|line| line.parse::<f64>().unwrap()));
    run("spmv/ragged.mtx --set x=file(x.csv)").code(0);
    assert_eq!(written(), [1.0, 0.0, 30.0]);
    sandbox.write("edges.csv", "source,target,weight\n0,2,1.5\n2,1,-1\n");
    run("edges.csv --set x=ramp(1,1)").code(0);
    assert_eq!(written(), [4.5, 0.0, -2.0]);

    sandbox.write("short.mtx", edited(&sandbox.read("spmv/ragged.mtx"), "3 2 1\n", ""));
    sandbox.write("spmv/cube.npy", npy::encode(&[2, 2], &Array::F32(vec![0.0; 4])));
    let refused = [
        "short.mtx",
        "edges.csv --set x=file(x.csv)",
        "spmv/ragged.mtx --set x=file(cube.npy)",
        "spmv/cube.npy",
    ];
    insta::assert_snapshot!(refused.map(|arguments| run(arguments).code(2).error()).concat());
}
