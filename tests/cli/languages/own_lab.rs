//! An instructor's lab with no line of Rust in it.

use crate::support::{AssertExt, Sandbox};

const LAB: &str = r#"
format = 1
kind = "custom"
title = "Scaled differences"
flags = { c = ["-DFACTOR=3"], cpp = ["-DFACTOR=3"] }
tracks.cpu = { files = ["cpu.c"], points = { correct = 10 } }
case = [{ name = "one", input = { n = 1 } }, { name = "many", input = { n = 1001 } }]

[problem]
function = "differences"
size = { count = "n", unit = "values" }
work = { count = "n", unit = "values" }
parameters = [
    { name = "x", type = "i32", shape = ["n"], values = "uniform(-1000, 1000)" },
    { name = "y", type = "i32", shape = ["n"], role = "out" },
]
"#;

const SOLUTION: &str = "#include \"lab.h\"
void differences(const int32_t *x, int32_t *y, size_t n) {
    for (size_t i = 0; i < n; i++) y[i] = FACTOR * (x[i] - (i ? x[i - 1] : 0));
}
";

#[test]
fn its_baseline_is_in_c_and_its_stubs_are_generated() {
    let sandbox = Sandbox::new();
    sandbox
        .write("diff/lab.toml", LAB)
        .write("diff/baseline/cpu.c", SOLUTION)
        .write("diff/README.md", "# Differences\n");
    sandbox.write(
        "diff/solution/reference/cpu.c",
        SOLUTION.replace("    for", "#pragma omp parallel for\n    for"),
    );
    sandbox.run("selftest ./diff").code(0);
    sandbox.run("handout ./diff --out handed --lang cpp").code(0);
    insta::assert_snapshot!(sandbox.read("handed/diff/cpu.cpp"));

    let check = || sandbox.run("check diff --dir handed --json");
    assert_eq!(check().track()["verdict"], "not_started");
    sandbox.write("handed/diff/cpu.cpp", SOLUTION.replace("i - 1", "0"));
    assert_eq!(check().code(1).track()["verdict"], "wrong");
    sandbox.write("handed/diff/cpu.cpp", SOLUTION);
    check().code(0);
}
