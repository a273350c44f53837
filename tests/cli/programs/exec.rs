//! `parlab cuda exec`: its files, its flags, its input and output, and its cache.

use assert_cmd::assert::OutputAssertExt;
use insta::assert_snapshot;
use serde_json::json;

use super::{compilers, said};
use crate::support::{AssertExt, Sandbox};

const MAIN: &str = r#"#include <cstdio>
#include <cstdlib>
#include "scale.h"
extern __device__ int bias;
__device__ int twice(int x);
__global__ void apply(int* x) { x[threadIdx.x] = twice(x[threadIdx.x]) * SCALE + bias + EXTRA; }
int sum(const int* x, int n);
void spread(int* x);
int main(int count, char** words) {
  int host[2], *x;
  if (scanf("%d %d", host, host + 1) != 2) return 8;
  cudaMalloc(&x, 2048 * sizeof(int));
  cudaMemcpy(x, host, sizeof host, cudaMemcpyHostToDevice);
  apply<<<1, 2>>>(x);
  cudaMemcpy(host, x, sizeof host, cudaMemcpyDeviceToHost);
  spread(x), spread(x);
  cudaFree(x);
  printf("%s %d\n", words[1], sum(host, 2));
  fprintf(stderr, "its own error\n");
  return atoi(words[2]);
}
"#;
const OTHER: &str = "__device__ int bias = 100;
__device__ int twice(int x) { return 2 * x; }
static __global__ void strided(int* x) {
  x[threadIdx.x * 64] = 1;
}
void spread(int* x) { strided<<<1, 32>>>(x); }
";

#[test]
fn a_program_of_several_files_has_its_own_input_output_and_exit_code_and_a_profile_of_every_launch() {
    for compiler in compilers() {
        let sandbox = Sandbox::new();
        sandbox
            .write("main.cu", MAIN)
            .write("my src/other.cu", OTHER)
            .write("include/scale.h", "#define SCALE 3\n");
        sandbox
            .write("sum.cpp", "int sum(const int* x, int n) { return n ? *x + sum(x + 1, n - 1) : 0; }\n")
            .write("input", "1 2");
        let run = |flags: &str, code: &str| {
            let mut command =
                sandbox.command(&format!("cuda exec main.cu sum.cpp -I include -D EXTRA=1000 {flags}"));
            command.args(["my src/other.cu", "--", "--a word", code]).env("PARLAB_CUDA_COMPILER", compiler);
            command.stdin(std::fs::File::open(sandbox.path("input")).unwrap()).assert()
        };
        let ran = run("", "0").code(0).stdout("--a word 2218\n");
        let words = said(&ran);
        assert!(words.starts_with("its own error\n\nkernel   launches  estimate"), "{words}");
        assert!(words.ends_with("\npassed: no findings in 3 launches on the simulator\n"), "{words}");

        let document = run("--json --html page.html", "7").code(7).json();
        assert_eq!(
            [&document["exit_code"], &document["printed"], &document["findings"]],
            [&json!(7), &json!("--a word 2218\n"), &json!([])]
        );
        let launches = |file: usize| {
            (
                &document["profiles"][file]["file_name"],
                &document["profiles"][file]["kernels"][0]["counted"]["launches"],
            )
        };
        assert_eq!(
            [launches(0), launches(1)],
            [(&json!("main.cu"), &json!(1)), (&json!("my src/other.cu"), &json!(2))]
        );
        assert_eq!(document["totals"]["global_store_sectors"], 1 + 2 * 32);
        assert!(sandbox.read("page.html").contains("x[threadIdx.x * 64] = 1;"));
        if compiler == "nvcc" {
            assert_snapshot!(said(&run("--profile", "0").code(0)));
        } else {
            sandbox.write("include/scale.h", "#define SCALE 4\n");
            run("", "0").code(0).stdout("--a word 2224\n");
        }
    }
}

#[test]
fn a_finding_in_a_header_names_both_files_and_a_second_run_compiles_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("put.cuh", "__device__ inline void put(int* to, int value) {\n  *to = value;\n}\n");
    sandbox.write(
        "race.cu",
        "#include \"put.cuh\"\n__global__ void pass(int* out) {\n  __shared__ int word;\n  if (threadIdx.x == 0) put(&word, 1);\n  \
         out[threadIdx.x] = word;\n}\nint main() {\n  int* out;\n  cudaEvent_t now;\n  float time;\n  cudaMalloc(&out, 256);\n  \
         pass<<<1, 64>>>(out);\n  cudaEventCreate(&now), cudaEventRecord(now), cudaEventElapsedTime(&time, now, now);\n  cudaFree(out);\n}\n",
    );
    let first = said(&sandbox.run("cuda exec race.cu").code(1));
    assert_snapshot!(first);
    if cfg!(target_os = "linux") {
        sandbox.script("broken/gcc", "exit 1").script("broken/g++", "exit 1");
        let path = format!("{}:{}", sandbox.path("broken").display(), std::env::var("PATH").unwrap());
        let with_broken_compiler =
            || sandbox.command("cuda exec race.cu --json").env("PATH", &path).assert().code(1).json();
        let finding = with_broken_compiler()["findings"][0].clone();
        assert_eq!([&finding["file"], &finding["other_file"]], ["race.cu", "put.cuh"]);
        sandbox.edit("put.cuh", "value;", "value + 1;");
        assert_eq!(with_broken_compiler()["verdict"], "build_failed");
    }
}

#[test]
fn what_cuda_13_has_removed_still_works_and_a_call_that_the_simulator_lacks_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "old.cu",
        "#include <cstdio>\nextern \"C\" int cublasCreate_v2(void*);\nint main(int count, char**) {\n  cudaDeviceProp card;\n  \
         int* x;\n  cudaGetDeviceProperties(&card, 0);\n  cudaMallocManaged(&x, 4);\n  \
         printf(\"%d kHz, %d %d\\n\", card.clockRate, cudaMemPrefetchAsync(x, 4, cudaCpuDeviceId), cudaThreadSynchronize());\n  \
         if (count > 1) cublasCreate_v2(x);\n  cudaFree(x);\n}\n",
    );
    for compiler in compilers() {
        let run = |more: &str| {
            sandbox
                .command(&format!("cuda exec old.cu --flags -lcublas {more}"))
                .env("PARLAB_CUDA_COMPILER", compiler)
                .assert()
        };
        run("").code(0).stdout("1980000 kHz, 0 0\n");
        assert_eq!(
            said(&run("-- more").code(3).stdout("1980000 kHz, 0 0\n")),
            "warning: the simulator does not have cublasCreate; such a call stops the program\nskipped: the simulator \
             does not have `cublasCreate`, which the program needs at old.cu:9; run it on a card\n"
        );
    }
}

#[test]
fn a_wrong_call_is_refused_before_anything_is_built() {
    let sandbox = Sandbox::new();
    sandbox.write("a.cu", "").write("notes.txt", "");
    let calls = [
        "cuda exec absent.cu",
        "cuda exec notes.txt",
        "cuda exec a.cu --html a.cu",
        "cuda exec a.cu --profile --device cuda",
        "cuda exec a.cu --flags --fast",
        "nvcc a.cu -o a.cu",
        "nvcc -O2",
    ];
    assert_snapshot!(calls.map(|call| format!("{call}\n{}", sandbox.run(call).code(2).error())).concat());
    sandbox.run("cuda exec a.cu --device cuda").code(3);
    assert_eq!(sandbox.read("a.cu"), "");
}
