//! `parlab cuda run`.

use std::fs;

use assert_cmd::assert::{Assert, OutputAssertExt};
use insta::assert_snapshot;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::class::{graded, verdicts};
use crate::support::{AssertExt, Sandbox, edited, repository, shipped, skip};

/// Kernels with the answers that an H100 gave.
const CASES: &str = "grader/cuda/tests/differential/cases";
const LAUNCH: &str = "--kernel k --grid 16 --block 256 --arg i32[4096]=iota --arg i32[4096]=0 --arg i32=4096";
const SCALE: &str = "__global__ void scale(float* x, float by, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] *= by;
}
";

/// Runs a kernel `k(in, out, n)` with this body, which starts on line 3.
fn run_body(body: &str, flags: &str) -> Assert {
    let head = "__global__ void k(const int* in, int* out, int n) {\n  int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;";
    Sandbox::new()
        .write("k.cu", format!("{head}\n{body}\n}}\n"))
        .run(&format!("cuda run k.cu {LAUNCH} {flags}"))
}

fn under_both_compilers(sandbox: &Sandbox, arguments: &str) -> Vec<Assert> {
    let run = |name| sandbox.command(arguments).env("PARLAB_CUDA_COMPILER", name).assert();
    let mut runs = Vec::from(["nvrtc", "clang"].map(run));
    if runs.pop_if(|ran| ran.stderr_text().contains("no clang was found")).is_some() {
        skip("there is no clang");
    }
    runs
}

fn first_values(ran: &Assert) -> Value {
    ran.json()["buffers"][0]["first"].clone()
}

#[test]
fn the_measured_kernels_give_the_cards_bytes_and_counters_or_a_finding_on_a_marked_line() {
    let sandbox = Sandbox::new();
    sandbox.copy(CASES, ".");
    let expected: Value = serde_json::from_str(&shipped(&format!("{CASES}/expected.json"))).unwrap();
    assert_eq!(expected.as_object().unwrap().len(), 15);
    for (name, expected) in expected.as_object().unwrap() {
        let ran = sandbox.run(&format!("cuda run {name}.cu {LAUNCH} --json --dump {name}"));
        if let Some(lines) = expected["fault_lines"].as_array() {
            assert!(lines.contains(&ran.code(1).json()["findings"][0]["line"]), "{name}");
            continue;
        }
        let document = ran.code(0).json();
        assert_eq!(document["findings"], json!([]), "{name}");
        for (counter, count) in expected["totals"].as_object().unwrap() {
            assert_eq!(&document["totals"][counter], count, "{name}: {counter}");
        }
        let dumped = fs::read(sandbox.path(&format!("{name}/arg1.bin"))).unwrap();
        assert_eq!(format!("{:x}", Sha256::digest(dumped)), expected["out_sha256"], "{name}");
    }
}

#[test]
fn a_right_kernel_gets_its_prints_its_listing_and_its_buffers() {
    let body = "  __shared__ int s[32][32];
  for (int r = 0; r < 4; r++) s[r * 8 + t / 32][t % 32] = in[r * 256 + t];
  __syncthreads();
  if (i == 0) printf(\"n is %d\\x1b[2J\\n\", n);
  out[i] = s[t % 32][t / 32];";
    assert_snapshot!(run_body(body, "").code(0).stdout_text());
}

#[test]
fn a_finding_shows_both_of_its_lines_and_fails_the_run() {
    let ran = run_body("  __shared__ int s[256];\n  s[t] = in[i];\n  out[i] = s[255 - t];", "").code(1);
    assert!(
        ran.stdout_text()
            .starts_with("k.cu:4: shared race\n     4 |   s[t] = in[i];\n     5 |   out[i] = s[255 - t];\n"),
        "{ran:?}"
    );
    assert!(ran.stdout_text().ends_with("wrong: 1 finding on the simulator\n"));
}

#[test]
fn a_build_error_points_at_its_line() {
    assert_snapshot!(run_body("  out[i] = missing;", "").code(1).stdout_text());
    let document = run_body("  out[i] = missing;", "--json").code(1).json();
    assert_eq!((&document["verdict"], &document["errors"][0]["line"]), (&json!("build_failed"), &json!(3)));
}

#[test]
fn each_kind_of_waste_gets_its_own_advice_on_its_own_line() {
    let kernels = [
        ("coalescing", "out[i] = in[i * 16 % n];"),
        ("coalescing", "out[i] = in[i * i % n];"),
        (
            "bank_conflicts",
            "__shared__ int s[1024]; s[t * 4] = t; __syncthreads(); out[i] = s[(255 - t) * 4];",
        ),
        ("atomic_contention", "atomicAdd(out + in[i] / 1000, 1);"),
        ("local_memory", "int a[64]; for (int k = 0; k < 64; k++) a[k] = k * t; out[i] = a[in[i] % 64];"),
        (
            "divergence",
            "int x = in[i]; if (t % 8 == 0) for (int k = 0; k < n / 20; k++) x = x * x + k; out[i] = x;",
        ),
        ("narrow_access", "((char*)out)[i] = ((const char*)in)[i];"),
        (
            "occupancy",
            "__shared__ int s[256]; extern __shared__ int big[]; s[t] = t; __syncthreads(); out[i] = s[255 - t];",
        ),
        ("arithmetic", "out[i] = powf(in[i], 1.5f);"),
    ];
    let advise = |(topic, body): (&str, &str)| {
        let flags = if topic == "occupancy" { "--json --shared 200000" } else { "--json" };
        let advice = run_body(body, flags).code(0).json()["profile"]["kernels"][0]["advice"].clone();
        assert_eq!(advice["topic"], topic, "{advice}");
        advice["text"].as_str().unwrap().to_owned()
    };
    assert_snapshot!(kernels.map(advise).join("\n"));
}

#[test]
fn a_block_that_ends_in_a_half_empty_warp_is_told_so() {
    let command =
        "cuda run scale.cu --kernel scale --grid 2 --block 48 --arg f32[96]=1 --arg f32=2 --arg i32=96";
    let ran = Sandbox::new().write("scale.cu", SCALE).run(command).code(0);
    assert!(ran.stdout_text().contains("a block of 48 leaves 25% of its lanes empty"), "{ran:?}");
}

#[test]
fn a_wrong_call_names_its_cause_and_exits_with_2() {
    let sandbox = Sandbox::new();
    sandbox.write("scale.cu", SCALE).write("five.bin", [0; 5]);
    let good = "scale.cu --kernel scale --grid 1 --block 4 --arg f32[4]=1 --arg f32=2 --arg i32=4";
    let mistakes = [
        ("scale.cu", "scales.cu"),
        ("--kernel scale", "--kernel scael"),
        ("--grid 1", "--grid 0"),
        ("--block 4", "--block 64,64"),
        ("--block 4", "--block 4 --shared 999999"),
        (" --arg i32=4", ""),
        ("f32=2", "f64=2"),
        ("f32[4]=1", "float[4]=1"),
        ("f32[4]=1", "f32[4]=ones"),
        ("f32[4]=1", "f32[4]=@five.bin"),
        ("f32[4]=1", "f32[99999999999]=1"),
        ("i32=4", "i32=4000000000"),
        ("i32=4", "4"),
        ("i32=4", "i32=4 --constant taps=i32=1"),
        ("i32=4", "i32=4 --html scale.cu"),
    ];
    let first_line = |(from, to)| {
        let ran = sandbox.run(&format!("cuda run {}", good.replacen(from, to, 1))).code(2);
        ran.error().lines().next().unwrap().to_owned()
    };
    assert_snapshot!(mistakes.map(first_line).join("\n"));
    assert_eq!(sandbox.read("scale.cu"), SCALE);
}

#[test]
fn a_dump_can_replace_the_file_that_it_was_read_from() {
    let sandbox = Sandbox::new();
    sandbox.write("scale.cu", SCALE).write("out/arg0.bin", [1f32, 2.5].map(f32::to_le_bytes).concat());
    let command = "cuda run scale.cu --kernel scale --grid 1 --block 2 --arg f32[]=@out/arg0.bin --arg f32=2 --arg i32=2";
    sandbox.run(&format!("{command} --dump out")).code(0);
    assert_eq!(fs::read(sandbox.path("out/arg0.bin")).unwrap(), [2f32, 5.0].map(f32::to_le_bytes).concat());
    assert_eq!(fs::read_dir(sandbox.path("out")).unwrap().count(), 1);
}

#[test]
fn templates_constants_headers_and_utf16_work_under_both_compilers() {
    let sandbox = Sandbox::new();
    let text = "#include \"twice.cuh\"\r\n__constant__ Real start[2];\r\n\
        template <int N> __global__ void k(Real* x) { x[threadIdx.y] = twice(start[threadIdx.y]) + N; }\r\n";
    let utf16: Vec<u8> =
        "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    sandbox
        .write("src/k.cu", utf16)
        .write("src/twice.cuh", "__device__ Real twice(Real x) { return 2 * x; }");
    let arguments = "cuda run src/k.cu --kernel k<10> --grid 1 --block 1,2 --arg f64[2] --constant start=f64[2]=iota --precision f64 --json";
    for ran in under_both_compilers(&sandbox, arguments) {
        assert_eq!(first_values(&ran.code(0)), json!(["10.0", "12.0"]));
    }
}

#[test]
fn reading_a_buffer_that_was_left_unset_is_a_finding() {
    let command =
        "cuda run scale.cu --kernel scale --grid 1 --block 4 --arg f32[4] --arg f32=2 --arg i32=4 --json";
    let finding = Sandbox::new().write("scale.cu", SCALE).run(command).code(1).json()["findings"][0].clone();
    assert_eq!(
        (&finding["kind"], &finding["line"], &finding["buffer"]),
        (&json!("unset_memory"), &json!(3), &json!("x"))
    );
}

#[test]
fn a_kernel_that_never_ends_is_stopped() {
    let document = run_body("  for (;;) out[i]++;", "--json --time-limit 1").code(1).json();
    assert_eq!(document["verdict"], "timed_out");
}

#[test]
fn what_the_simulator_lacks_is_a_skip_unless_the_simulator_was_named() {
    let body = "  asm volatile(\"pmevent 1;\"); out[i] = 1;";
    assert_snapshot!(run_body(body, "").code(0).stdout_text(), @"skipped: the simulator does not have `pmevent`, which line 3 needs; run this kernel on a card");
    assert_eq!(run_body(body, "--device sim --json").code(3).json()["verdict"], "skipped");
}

#[test]
fn asking_for_a_card_that_is_not_there_is_the_machines_fault() {
    assert!(run_body("", "--device cuda").code(3).error().contains("card"));
}

#[test]
fn the_page_draws_a_warps_addresses_and_keeps_the_source_as_text() {
    let sandbox = Sandbox::new();
    let source = fs::read_to_string(repository(CASES).join("ok_stride8.cu")).unwrap();
    sandbox.write("k.cu", source.replace("% n];", "% n];  // <script>alert(1)</script>"));
    sandbox.run(&format!("cuda run k.cu {LAUNCH} --html page.html")).code(0);
    let page = sandbox.read("page.html");
    assert!(page.contains("&lt;script&gt;") && !page.contains("<script"));
    assert!(page.contains("reads in, 4 bytes a thread, in 32 sectors; the ideal is 4"));
    // A line from each of 32 threads in the load's picture and in the store's; 32 and 4 sectors.
    assert_eq!((page.matches("<path ").count(), page.matches("opacity=\"0.45\"").count()), (64, 36));
}

#[test]
fn a_whole_program_runs_without_its_host_code() {
    let sandbox = Sandbox::new();
    let program = shipped("grader/cuda/tests/kernels/whole_program.cu");
    sandbox.write("k.cu", &program);
    let command = format!("cuda run k.cu {LAUNCH} --json");
    for ran in under_both_compilers(&sandbox, &command) {
        assert_eq!(ran.code(0).json()["buffers"][1]["first"][0], (255 + 5 * 4).to_string());
    }
    let unmarked = edited(&program, "HOST_DEVICE float", "float");
    let document = sandbox.write("k.cu", unmarked).run(&command).code(1).json();
    assert_eq!(document["errors"][0]["line"], 47);
    assert!(document["errors"][0]["rendered"].as_str().unwrap().contains("mark a helper `__device__`"));
}

#[test]
fn the_compiler_decides_what_is_host_code() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "include/clock.h",
        "#include <chrono>\ninline auto now() { return std::chrono::steady_clock::now(); }\n",
    );
    sandbox.write(
        "k.cu",
        r#"#include "clock.h"
#include <string>
template <class T> struct Gain { static constexpr int value = 1; };
template <> struct Gain<float> { static constexpr int value = GAIN; };
struct Both {
  int x;
  std::string text() const { return std::to_string(x); }
  __device__ int twice() const { return 2 * x; }
};
template <class T> __global__ void scale(T* x) { x[threadIdx.x] = Both{Gain<T>::value}.twice(); }
void scale(float* x, int n) { now(); }
"#,
    );
    let command =
        "cuda run k.cu --kernel scale<float> --grid 1 --block 1 --arg f32[1] -I include -D GAIN=7 --json";
    for ran in under_both_compilers(&sandbox, command) {
        assert_eq!(first_values(&ran.code(0)), json!(["14.0"]));
    }
}

#[test]
fn a_labs_kernel_may_have_host_code_which_is_compiled_in_confinement() {
    let sandbox = Sandbox::new();
    let kernel = shipped("labs/reduce/solution/01-plain/kernel.cu");
    sandbox.write("secret.h", "the_secret_word\n");
    for (student, more) in [
        ("own", "#include <iostream>".to_owned()),
        ("peek", format!("#include {:?}", sandbox.path("secret.h"))),
    ] {
        sandbox.write(
            &format!("class/{student}/kernel.cu"),
            format!("{more}\n{kernel}\nint main() {{ std::cout << 1; }}\n"),
        );
    }
    let class = graded(&sandbox, "class grade class --lab reduce --track gpu --device sim --out out");
    assert_eq!(verdicts(&class), ["own passed", "peek build_failed"]);
    let feedback = sandbox.read("out/feedback/peek.html");
    assert!(feedback.contains("secret.h") && !feedback.contains("the_secret_word"), "{feedback}");
}
