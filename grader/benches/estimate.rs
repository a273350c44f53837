//! How long `parlab cuda run --estimate` takes, from source to result, for launches of `tests/estimates/`.

use std::process::Command;
use std::time::Instant;

const LAUNCHES: [(&str, &str, &str); 5] = [
    ("products", "matmul", "--grid 128,128 --block 16,16"),
    ("products", "matmul_swapped", "--grid 64,64 --block 32,32"),
    ("products", "matmul_tiles_32", "--grid 64,64 --block 32,32"),
    ("products", "matmul_8_by_8", "--grid 16,16 --block 16,16"),
    ("functions", "pull_pow", "--grid 1024 --block 256"),
];
const MATRICES: &str =
    "--arg f32[4194304]=random --arg f32[4194304]=random --arg f32[4194304] --arg i32=2048";
const BODIES: &str = "--arg f32[1048576]=random --arg f32[1048576] --arg i32=262144";

fn main() {
    for (file, kernel, shape) in LAUNCHES {
        let file_name = format!("{}/tests/estimates/kernels/{file}.cu", env!("CARGO_MANIFEST_DIR"));
        let arguments = if file == "products" { MATRICES } else { BODIES };
        let once = |_| {
            let mut command = Command::new(env!("CARGO_BIN_EXE_parlab"));
            command.args(["cuda", "run", &file_name, "--estimate", "--kernel", kernel]);
            let started = Instant::now();
            let output = command.args(shape.split(' ').chain(arguments.split(' '))).output().unwrap();
            assert!(output.status.success(), "{output:?}");
            started.elapsed().as_secs_f64()
        };
        let fastest = (0..3).map(once).fold(f64::INFINITY, f64::min);
        println!("{kernel:<16} {fastest:.2} s");
    }
}
