//! Damaged PTX must give an error or an outcome, never a panic or a hang. `PROPTEST_CASES` makes a longer run.

use parlab_cuda::{Compiler, Source, Target};
use parlab_sim::{Launch, Machine, Module, Options, Stream};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::support::{CLANG, NVRTC};

const SOURCE: &str = r#"
__constant__ float weights[3] = {1, 2, 3};
__device__ int total;
struct Pair { double wide; char narrow; };
__device__ __noinline__ Pair step(Pair p, int depth) { p.narrow++; return depth ? step(p, depth - 1) : p; }
extern "C" __global__ void k(const int* in, int* out, int n) {
  __shared__ int s[64];
  extern __shared__ float pool[];
  int t = threadIdx.x, own[4];
  for (int k = 0; k < 4; k++) own[k] = s[t] = in[t + k];
  pool[t] = sqrtf(t) * weights[t % 3];
  __syncthreads();
  if (t % 2) own[t % 4] += __shfl_xor_sync(0xaaaaaaaa, s[63 - t], 2) / n;
  if (atomicAdd(&total, __syncthreads_count(own[1] > 0)) == 0) printf("%d %5.2f\n", t, pool[1]);
  __threadfence();
  if (t == 0) free(malloc(8));
  ((int2*)out)[blockIdx.x * 64 + t] = make_int2(own[t % 4], step(Pair{1.5, 2}, t % 3).narrow);
}"#;

/// It has nothing that keeps it from running in lockstep.
const LOCKSTEP_SOURCE: &str = r#"
__device__ __noinline__ int halve(int x) { while (x > 9) x /= 2; return x; }
extern "C" __global__ void k(const int* in, int* out, int n) {
  __shared__ double s[64];
  int t = threadIdx.x, i = blockIdx.x * 64 + t;
  s[t] = ((const int2*)in)[t].y + ((const char*)in)[i];
  __syncthreads();
  if (t % 2) out[i] = __shfl_xor_sync(0xaaaaaaaa, halve(s[63 - t]), 2) / n;
  for (int k = 0; k < n; k++) out[i] += in[min(t + k, 100)];
  atomicAdd(&out[255], t);
}"#;

/// Pieces that are valid somewhere in PTX, and so get further than random bytes.
const PIECES: &str = "{ } ( ) [ ] , ; - ! | @ _ % \" /* é 0 1 -1 7 4294967295 9223372036854775807 0f7FC00000 0d7FF0000000000000 \
    .v2 .v4 .b8 .b128 .u16 .s64 .f16 .f16x2 .f64 .pred .shared .local .param .const .volatile .sat .wide .cc .hi .rz \
    .reg .align .func .entry ret; exit; bar.sync\t1,64; bar.warp.sync\t5; %SP %tid.y %clock64";

type Edit = (u8, Index, Index);

/// Applies one edit to PTX split into words, numbers and marks.
fn damage<'a>(tokens: &mut Vec<&'a str>, code_tokens: usize, (kind, at, other): Edit) {
    // Most edits go to the code, since debug data is most of the text.
    let at = at.index(if kind < 14 { code_tokens.min(tokens.len()) } else { tokens.len() });
    let alike: Vec<&'a str> =
        tokens.iter().copied().filter(|token| class(token) == class(tokens[at])).collect();
    let pieces: Vec<_> = PIECES.split(' ').collect();
    match kind {
        0 => tokens[at] = "",
        1 => tokens.truncate(at + 1),
        2 | 3 => tokens.insert(at, pieces[other.index(pieces.len())]),
        4 | 5 => tokens[at] = pieces[other.index(pieces.len())],
        _ => tokens[at] = alike[other.index(alike.len())],
    }
}

fn class(token: &str) -> Option<char> {
    token.trim().chars().next().map(|first| match first {
        '0'..='9' => '0',
        'a'..='z' => 'a',
        other => other,
    })
}

/// Splits before each blank, dot or mark, leaving blanks on the end of what they follow.
fn tokens(ptx: &str) -> Vec<&str> {
    let in_word = |letter: u8| letter.is_ascii_alphanumeric() || b"_$".contains(&letter);
    let bytes = ptx.as_bytes();
    let starts = (1..bytes.len()).filter(|&at| {
        !(bytes[at].is_ascii_whitespace() && !in_word(bytes[at - 1])
            || in_word(bytes[at]) && (in_word(bytes[at - 1]) || b".%".contains(&bytes[at - 1])))
    });
    let starts: Vec<_> = [0].into_iter().chain(starts).chain([bytes.len()]).collect();
    starts.windows(2).map(|pair| &ptx[pair[0]..pair[1]]).collect()
}

/// Returns true if the kernel was launched.
fn try_to_run(ptx: &str, shortcuts: bool) -> bool {
    let Ok(module) = Module::parse(ptx, "fuzz.cu") else { return false };
    let mut machine = Machine::new(1 << 20);
    let Ok(module) = machine.load(&module) else { return false };
    let (Ok(input), Ok(output)) = (machine.alloc(512, "in"), machine.alloc(1024, "out")) else {
        return false;
    };
    machine.fill(Stream::DEFAULT, input, 512, 1).unwrap();
    let args = &[input.to_le_bytes().to_vec(), output.to_le_bytes().to_vec(), vec![3, 0, 0, 0]];
    // With no allowance, a sample has the checks and then every block takes the quick path.
    let sampling = Some(parlab_sim::Sampling { allowance: 0, block_effort: None });
    let options = Options {
        checks: true,
        sampling,
        shortcuts,
        counters: !shortcuts,
        instruction_budget: 20_000,
        ..Options::default()
    };
    let launch = Launch {
        kernel: "k",
        grid: [3, 1, 1],
        block: [64, 1, 1],
        dynamic_shared_bytes: 256,
        args,
        options,
        ..Launch::default()
    };
    machine.launch(module, &launch).is_ok()
}

#[test]
fn damaged_ptx_never_panics() {
    damage_and_run(SOURCE, false);
}

#[test]
fn nor_does_it_in_lockstep() {
    damage_and_run(LOCKSTEP_SOURCE, true);
}

fn damage_and_run(source: &str, shortcuts: bool) {
    let compile = |toolchain| {
        Compiler::load(toolchain)?.compile(&Source::new("fuzz.cu", source), Target { architecture: 90 })
    };
    let compiled = NVRTC.iter().chain(&*CLANG).map(|toolchain| compile(toolchain).unwrap());
    for ptx in compiled.flat_map(|compiled| [compiled.ptx, compiled.debug_ptx]) {
        assert!(try_to_run(&ptx, shortcuts));
        let whole = tokens(&ptx);
        let launches = std::cell::Cell::new(0);
        let code_tokens = whole.iter().position(|&token| token == ".section").unwrap_or(whole.len());
        let config = Config {
            rng_seed: RngSeed::Fixed(7),
            failure_persistence: None,
            max_shrink_iters: 20,
            ..Config::default()
        };
        let edits = prop::collection::vec((0u8..16, any::<Index>(), any::<Index>()), 1..6);
        let outcome = TestRunner::new(config).run(&edits, |edits| {
            let mut tokens = whole.clone();
            edits.into_iter().for_each(|edit| damage(&mut tokens, code_tokens, edit));
            launches.set(launches.get() + u32::from(try_to_run(&tokens.concat(), shortcuts)));
            Ok(())
        });
        outcome.unwrap();
        assert!(launches.get() > 20, "too few damaged modules reach the interpreter to test it");
    }
}
