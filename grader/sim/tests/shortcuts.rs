//! Blocks in lockstep against the same blocks warp by warp, and the checks of a launch that is repeated.

use parlab_sim::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// A kernel `k(in, out, n)` that runs `body`. `%t` is a thread's number in its block and `%i` in the grid, and `%in`
/// and `%out` point at 16 bytes of its own. `%p` is true from thread `n` on.
fn module(body: &str) -> Module {
    let text = format!(
        r#".version 8.0
.target sm_90
.address_size 64
.func (.param .b32 result) fold(.param .b32 x) {{
  .reg .b32 %x; .reg .pred %q;
  ld.param.b32 %x, [x];
AGAIN: setp.lt.u32 %q, %x, 1000000; @%q bra DONE; shr.u32 %x, %x, 3; bra AGAIN;
DONE: st.param.b32 [result], %x; ret;
}}
.shared .align 4 .b8 tile[4096];
.visible .entry k(.param .u64 first, .param .u64 second, .param .u32 count) {{
  .reg .b32 %t, %i, %n, %size, %r<4>; .reg .b64 %in, %out, %start, %d<2>; .reg .pred %p, %q;
  .loc 1 1 0
  mad.lo.u32 %t, %tid.z, %ntid.y, %tid.y; mad.lo.u32 %t, %t, %ntid.x, %tid.x;
  mul.lo.u32 %size, %ntid.x, %ntid.y; mul.lo.u32 %size, %size, %ntid.z;
  mad.lo.u32 %i, %ctaid.y, %nctaid.x, %ctaid.x; mad.lo.u32 %i, %i, %size, %t;
  ld.param.u32 %n, [count]; setp.ge.s32 %p, %i, %n;
  ld.param.u64 %in, [first]; mad.wide.s32 %in, %i, 16, %in;
  ld.param.u64 %start, [second]; mad.wide.s32 %out, %i, 16, %start;
  .loc 1 7 0
  {body}
}}
.file 1 "kernel.cu""#
    );
    Module::parse(&text, "kernel.cu").unwrap()
}

/// Those in which lockstep declines nothing. None has a race.
const USUAL: [&str; 12] = [
    "@%p ret; ld.v4.u32 {%r0, %r1, %r2, %r3}, [%in]; st.v4.u32 [%out], {%r3, %r2, %r1, %i};",
    "@%p ret; ld.s8 %d0, [%in+3]; st.u64 [%out], %d0; ld.u16 %r0, [%out+2]; st.u8 [%out+9], %r0;",
    // Backwards, and read again.
    "@%p ret; sub.s32 %r0, %n, %i; mad.wide.s32 %d0, %r0, 4, %start; st.u32 [%d0+-4], %i;
     ld.u32 %r1, [%d0+-4]; ld.u32 %r2, [%in]; add.u32 %r1, %r1, %r2; st.u32 [%d0+-4], %r1;",
    // Far apart, and read again.
    "@%p ret; and.b32 %r0, %i, 7; shr.u32 %r1, %i, 3; mad.lo.u32 %r0, %r1, 3, %r0; rem.u32 %r0, %r0, 8;
     mad.lo.u32 %r0, %r0, %n, %i; mad.wide.u32 %d0, %r0, 1, %start; st.u8 [%d0], %i; ld.u8 %r2, [%d0];
     add.u32 %r2, %r2, 5; st.u8 [%d0], %r2;",
    // A loop of each thread's own length, with a branch in it.
    "mov.u32 %r1, 0; @%p bra END; ld.u32 %r0, [%in]; and.b32 %r0, %r0, 7;
     LOOP: and.b32 %r2, %r0, 1; setp.eq.u32 %q, %r2, 0; @%q bra EVEN; add.u32 %r1, %r1, %i; bra NEXT;
     EVEN: mul.lo.u32 %r1, %r1, 3; NEXT: sub.s32 %r0, %r0, 1; setp.gt.s32 %q, %r0, 0; @%q bra LOOP;
     END: st.u32 [%out], %r1;",
    "mov.u32 %r1, 7; @%p bra END; ld.u32 %r0, [%in];
     { .param .b32 x; .param .b32 y; st.param.b32 [x], %r0; call (y), fold, (x); ld.param.b32 %r1, [y]; }
     END: st.u32 [%out], %r1;",
    "ld.u32 %r0, [%in]; mov.u32 %r1, tile; mad.lo.u32 %r2, %t, 4, %r1; st.shared.u32 [%r2], %r0; bar.sync 0;
     sub.u32 %r2, %size, %t; mad.lo.u32 %r2, %r2, 4, %r1; ld.shared.u32 %r0, [%r2+-4]; @!%p st.u32 [%out], %r0;",
    "setp.eq.u32 %q, %t, 0; @%q st.shared.u32 [tile], 0; bar.sync 0; @!%p red.shared.add.u32 [tile], %i; bar.sync 0;
     ld.shared.u32 %r0, [tile]; st.u32 [%out], %r0;",
    "@%p ret; ld.u8 %r0, [%in]; and.b32 %r0, %r0, 3; mad.wide.u32 %d0, %r0, 4, %start; red.add.u32 [%d0], %i;",
    "@%p ret; activemask.b32 %r1; ld.u32 %r0, [%in]; shfl.sync.bfly.b32 %r2|%q, %r0, 1, 31, %r1;
     setp.gt.s32 %q, %r0, 0; vote.sync.ballot.b32 %r3, %q, %r1; st.v4.u32 [%out], {%r1, %r2, %r3, %laneid};",
    // An index that wraps round.
    "add.u32 %r0, %i, 0x7fffff00; cvt.s64.s32 %d0, %r0; max.s32 %r1, %r0, 0; st.u64 [%out], %d0; st.u32 [%out+8], %r1;",
    "cvt.rn.f32.u32 %r0, %tid.x; sqrt.rn.f32 %r0, %r0; div.u32 %r1, %n, %ntid.x; @%p mov.b32 %r0, %r1; st.u32 [%out], %r0;",
];

const DECLINED: [&str; 6] = [
    "setp.eq.u32 %q, %i, %n; @%q add.u64 %out, %out, 0x10000000; st.u32 [%out], %i;",
    "setp.eq.u32 %q, %i, %n; @%q add.u64 %in, %in, 2; ld.u32 %r0, [%in]; st.u32 [%out], %r0;",
    "ld.u32 %r0, [%in+0x10000000]; st.u32 [%out], %r0;",
    "setp.eq.u32 %q, %t, 0; @%q ret; bar.sync 0; st.u32 [%out], %i;",
    "red.add.u32 [%out], 5; ld.u32 %r0, [%out]; st.u32 [%out+4], %r0;",
    ".local .align 4 .b8 own[8]; st.local.u32 [own], %i; ld.local.u32 %r0, [own]; st.u32 [%out], %r0;",
];

struct Bench {
    machine: Machine,
    module: ModuleId,
    buffers: [u64; 2],
    bytes: usize,
}

impl Bench {
    fn new(body: &str, threads: u32) -> Self {
        let mut machine = Machine::default();
        let module = machine.load(&module(body)).unwrap();
        let scrambled = |word: u32| word.wrapping_mul(0x9e37_79b9).rotate_left(13).to_le_bytes();
        let data = Vec::from_iter((0..threads * 4).flat_map(scrambled));
        let buffers = ["in", "out"].map(|label| machine.alloc(data.len() as u64, label).unwrap());
        buffers.iter().for_each(|&buffer| drop(machine.write(Stream::DEFAULT, buffer, &data).unwrap()));
        Self { machine, module, buffers, bytes: data.len() }
    }

    fn launch(&mut self, grid: [u32; 3], block: [u32; 3], count: u32, options: Options) -> Outcome {
        let [first, second] = self.buffers.map(|address| address.to_le_bytes().to_vec());
        let args = &[first, second, count.to_le_bytes().to_vec()];
        let launch = Launch { kernel: "k", grid, block, args, options, ..Launch::default() };
        self.machine.launch(self.module, &launch).unwrap()
    }

    fn output(&self) -> &[u8] {
        &self.machine.contents(self.buffers[1])[..self.bytes]
    }
}

fn unchecked(shortcuts: bool) -> Options {
    Options { checks: false, shortcuts, limits_launch: false, ..Options::default() }
}

/// Only blocks that run warp by warp have a chain.
fn ran_in_lockstep(outcome: &Outcome) -> bool {
    outcome.longest_chain == 0
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn lockstep_leaves_the_same_memory_and_findings_in_any_shape(
        block in prop::sample::select(vec![
            [1, 1, 1], [7, 3, 1], [32, 1, 1], [100, 1, 1], [16, 16, 1], [8, 4, 3], [48, 2, 1], [256, 1, 1], [32, 32, 1],
        ]),
        (width, height) in (1..12u32, 1..3u32),
        share in 0.0..1.0,
    ) {
        let threads = width * height * block.iter().product::<u32>();
        let count = (share * f64::from(threads)) as u32;
        for body in USUAL.iter().chain(&DECLINED) {
            let [(slow, expected), (quick, found)] = [false, true].map(|shortcuts| {
                let mut bench = Bench::new(body, threads);
                (bench.launch([width, height, 1], block, count, unchecked(shortcuts)), bench)
            });
            prop_assert!(found.output() == expected.output(), "{}", body);
            prop_assert_eq!((&quick.findings, &quick.cautions), (&slow.findings, &slow.cautions), "{}", body);
            prop_assert!(ran_in_lockstep(&quick) || DECLINED.contains(body), "{}", body);
        }
    }
}

#[test]
fn surplus_blocks_cost_nothing_and_the_last_needed_thread_runs() {
    let mut bench = Bench::new("@%p ret; st.u32 [%out], 0;", 300_001);
    let outcome = bench.launch([8_000_000, 1, 1], [256, 1, 1], 300_000, unchecked(true));
    assert!(outcome.findings.is_empty() && outcome.totals.warp_instructions < 1_000_000, "{outcome:?}");
    let is_zero = |thread: usize| bench.output()[thread * 16..][..4] == [0; 4];
    assert_eq!([299_999, 300_000].map(is_zero), [true, false]);
}

/// Loops `n` times over shared memory. Then `ending` decides whether a barrier comes before the neighbour's word is read.
fn long_block(ending: &str) -> String {
    format!(
        "mov.u32 %r1, tile; mad.lo.u32 %r2, %t, 4, %r1; mov.u32 %r0, 0;
         LOOP: add.u32 %r0, %r0, 1; setp.lt.u32 %q, %r0, %n; @%q bra LOOP;
         st.shared.u32 [%r2], %r0; {ending} xor.b32 %r2, %r2, 128; ld.shared.u32 %r0, [%r2]; st.u32 [%out], %r0;"
    )
}

fn sampled(shortcuts: bool) -> Options {
    Options { sampling: Some(Sampling::after(u64::MAX, true)), shortcuts, ..Options::default() }
}

#[test]
fn lockstep_hides_no_missing_barrier_at_the_end_of_a_long_block() {
    let launch = |turns| Bench::new(&long_block(""), 64).launch([1; 3], [64, 1, 1], turns, sampled(true));
    assert_eq!(launch(1_000_000).findings[0].kind, FindingKind::SharedRace);
    let beyond_the_checks = launch(5_500_000);
    assert_eq!(beyond_the_checks.sampled_blocks, Some(0));
    assert!(!ran_in_lockstep(&beyond_the_checks));
}

#[test]
fn only_shortcuts_check_less_of_a_repeated_launch_and_another_shape_starts_afresh() {
    for shortcuts in [false, true] {
        let mut bench = Bench::new(&long_block("bar.sync 0;"), 128);
        let mut launch =
            |blocks| bench.launch([blocks, 1, 1], [64, 1, 1], 600_000, sampled(shortcuts)).is_abridged;
        assert_eq!([1; 7].map(&mut launch), [false, false, false, false, false, false, shortcuts]);
        assert!(!launch(2));
        assert_eq!(bench.output()[..4], 600_000u32.to_le_bytes());
    }
}
