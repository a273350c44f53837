//! `parlab nvcc` under a course's Makefile.

use assert_cmd::assert::OutputAssertExt;

use super::{compilers, said};
use crate::support::{AssertExt, Sandbox};

const MAKEFILE: &str = "NVCC = nvcc
FLAGS = -O2 -std=c++14 -gencode arch=compute_35,code=sm_35 -Xcompiler -Wall,-fPIC -lineinfo --default-stream per-thread

app: main.o libkernels.a
\t$(NVCC) $(FLAGS) -dlink $^ -o link.o
\t$(NVCC) $(FLAGS) $^ link.o -o $@ -L/usr/local/cuda/lib64 -lcudart -lm

libkernels.a: kernels.o
\t$(NVCC) -lib $^ -o $@

%.o: %.cu
\t$(NVCC) $(FLAGS) -MMD -dc $<

-include *.d
";
const MAIN: &str = r#"#include <cstdio>
#include "kernels.h"
static __device__ int own = 1;
static __global__ void show() { printf("main has %d and %d\n", own, shifted(own)); }
int main(int count, char**) {
  show<<<1, 1>>>();
  show_other();
  cudaDeviceSynchronize();
  int* lost;
  if (count > 1) cudaMalloc(&lost, 4);
  return count > 1 ? 0 : 5;
}
"#;
const KERNELS: &str = r#"#include <cstdio>
#include "kernels.h"
static __device__ int own = 2;
__constant__ int shift = 40;
__device__ int shifted(int x) { return x + shift; }
static __global__ void show() { printf("the other has %d\n", own); }
void show_other() { show<<<1, 1>>>(); }
"#;

#[test]
fn a_makefile_with_separate_compilation_builds_a_program_that_runs_by_itself() {
    for compiler in compilers() {
        let sandbox = Sandbox::new();
        sandbox.write("Makefile", MAKEFILE).write("main.cu", MAIN).write("kernels.cu", KERNELS);
        sandbox.write("kernels.h", "__device__ int shifted(int x);\nvoid show_other();\n");
        let make = |flag: &str| {
            let mut make = sandbox.program("sh");
            make.args(["-c", &format!("make {flag} NVCC=\"$PARLAB nvcc\"")])
                .env("PARLAB_CUDA_COMPILER", compiler)
                .assert()
        };
        make("").code(0);
        make("-q").code(0);
        make("-q -W kernels.h").code(1);
        sandbox.program("./app").assert().code(5).stdout("main has 1 and 41\nthe other has 2\n").stderr("");
        let leaky = sandbox.program("./app").arg("leak").assert().code(1);
        assert!(said(&leaky).starts_with("\nmain.cu:10: leak\n"), "{}", leaky.stderr_text());
    }
}
