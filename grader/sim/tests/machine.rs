//! The machine through its public interface, with kernels written in PTX.

use parlab_sim::*;

const MAIN: Stream = Stream::DEFAULT;

/// A module whose kernel `k(in, out)` runs `body` on line 7, with `%i` its global index, and `%in` and `%out`
/// pointing at its own word of each buffer.
fn module(declarations: &str, body: &str) -> String {
    format!(
        r#".version 8.0
.target sm_90
.address_size 64
{declarations}
.visible .entry k(.param .u64 first, .param .u64 second) {{
  .reg .b32 %i, %r<4>; .reg .b64 %in, %out, %d<4>; .reg .pred %p;
  .loc 1 1 0
  mad.lo.u32 %i, %ctaid.x, %ntid.x, %tid.x;
  ld.param.u64 %in, [first]; mad.wide.u32 %in, %i, 4, %in;
  ld.param.u64 %out, [second]; mad.wide.u32 %out, %i, 4, %out;
  .loc 1 7 0
  {body}
}}
.file 1 "kernel.cu""#
    )
}

const COPY: &str = "ld.u32 %r0, [%in]; st.u32 [%out], %r0;";

struct Bench {
    machine: Machine,
    module: ModuleId,
    buffers: [u64; 2],
}

impl Bench {
    /// Loads the kernel and allocates two unset buffers of 64 KiB.
    fn new(declarations: &str, body: &str) -> Self {
        let mut machine = Machine::new(1 << 20);
        let module = machine.load(&Module::parse(&module(declarations, body), "kernel.cu").unwrap()).unwrap();
        let buffers = ["source", "target"].map(|label| machine.alloc(1 << 16, label).unwrap());
        Self { machine, module, buffers }
    }

    fn zeroed(declarations: &str, body: &str) -> Self {
        let mut bench = Self::new(declarations, body);
        bench.buffers.iter().for_each(|&buffer| drop(bench.machine.fill(MAIN, buffer, 1 << 16, 0).unwrap()));
        bench
    }

    /// Launches one warp, unless `launch` gives another shape.
    fn launch(&mut self, launch: Launch) -> Result<Outcome, Error> {
        let args = &self.buffers.map(|address| address.to_le_bytes().to_vec());
        let (grid, block) =
            if launch.block == [0; 3] { ([1; 3], [32, 1, 1]) } else { (launch.grid, launch.block) };
        self.machine.launch(self.module, &Launch { kernel: "k", grid, block, args, ..launch })
    }

    fn kinds_on(&mut self, stream: Stream) -> Vec<FindingKind> {
        kinds(&self.launch(Launch { stream, ..Launch::default() }).unwrap().findings)
    }

    fn output(&mut self) -> Vec<u8> {
        let mut bytes = vec![0; 1 << 16];
        self.machine.read(MAIN, self.buffers[1], &mut bytes).unwrap();
        bytes
    }
}

fn kinds(findings: &[Finding]) -> Vec<FindingKind> {
    findings.iter().map(|finding| finding.kind).collect()
}

fn shaped(blocks: u32, threads: u32) -> Launch<'static> {
    Launch { grid: [blocks, 1, 1], block: [threads, 1, 1], ..Launch::default() }
}

#[test]
fn unset_bytes_survive_a_copy_and_are_found_where_they_are_read() {
    let mut bench = Bench::new("", COPY);
    let staging = bench.machine.alloc(128, "staging").unwrap();
    bench.machine.write(MAIN, staging, &[1; 100]).unwrap();
    let copied = bench.machine.copy(MAIN, bench.buffers[0], staging, 128).unwrap();
    assert_eq!(copied.unset_bytes, 28);
    let names = &["pixels".to_owned()];
    let [finding] = &bench.launch(Launch { arg_names: names, ..Launch::default() }).unwrap().findings[..]
    else {
        panic!()
    };
    assert_eq!(
        (finding.kind, finding.line, finding.thread),
        (FindingKind::UnsetMemory, Some(7), Some([25, 0, 0]))
    );
    assert_eq!(finding.buffer.as_deref(), Some("pixels"));
}

#[test]
fn what_one_launch_writes_is_set_for_the_next_and_for_the_host() {
    let mut bench = Bench::new("", COPY);
    bench.machine.fill(MAIN, bench.buffers[0], 128, 9).unwrap();
    assert_eq!(bench.kinds_on(MAIN), []);
    assert_eq!(bench.machine.read(MAIN, bench.buffers[1], &mut [0; 130]).unwrap().unset_bytes, 2);
    bench.buffers.reverse();
    assert_eq!(bench.kinds_on(MAIN), []);
}

#[test]
fn a_freed_buffer_is_named_by_kernels_copies_and_a_second_free() {
    let mut bench = Bench::zeroed("", COPY);
    let source = bench.buffers[0];
    assert_eq!(bench.machine.free(source).unwrap(), []);
    assert_eq!(bench.kinds_on(MAIN), [FindingKind::UseAfterFree]);
    assert_eq!(
        kinds(&bench.machine.write(MAIN, source, &[0]).unwrap().findings),
        [FindingKind::UseAfterFree]
    );
    assert_eq!(bench.machine.free(source).unwrap()[0].message, "`source` is freed a second time.");
}

#[test]
fn memory_is_limited_and_comes_back_when_freed() {
    let mut machine = Machine::new(1000);
    let first = machine.alloc(600, "first").unwrap();
    assert_eq!(
        machine.alloc(600, "second"),
        Err(Error::OutOfMemory { requested: 600, available: 400, limit: 1000 })
    );
    assert!(matches!(machine.write(MAIN, first + 599, &[0; 2]), Err(Error::InvalidAddress(_))));
    machine.free(first).unwrap();
    assert_ne!(machine.alloc(600, "second").unwrap(), first);
}

#[test]
fn streams_race_until_one_waits_for_the_other() {
    let mut bench = Bench::zeroed("", COPY);
    let (copying, computing) = (bench.machine.create_stream(), bench.machine.create_stream());
    bench.machine.write(copying, bench.buffers[0], &[1; 128]).unwrap();
    assert_eq!(bench.kinds_on(computing), [FindingKind::StreamRace]);
    let copied = bench.machine.record(copying).unwrap();
    bench.machine.wait(computing, &copied).unwrap();
    assert_eq!(bench.kinds_on(computing), []);
    let early = bench.machine.read(copying, bench.buffers[1], &mut [0; 4]).unwrap().findings;
    assert_eq!((early[0].kind, early[0].line), (FindingKind::StreamRace, Some(7)));
    bench.machine.synchronize(computing).unwrap();
    assert_eq!(bench.machine.read(copying, bench.buffers[1], &mut [0; 4]).unwrap().findings, []);
}

#[test]
fn streams_may_share_an_input_and_interleave_their_outputs() {
    let mut bench = Bench::zeroed("", "ld.u32 %r0, [%in]; st.u16 [%out], %r0;");
    let second = bench.machine.create_stream();
    assert_eq!(bench.kinds_on(MAIN), []);
    bench.buffers[1] += 2;
    assert_eq!(bench.kinds_on(second), []);
    assert_eq!(bench.kinds_on(MAIN), [FindingKind::StreamRace]);
}

#[test]
fn constants_are_written_by_name() {
    let mut bench =
        Bench::zeroed(".const .u32 _ZL5scale = 3;", "ld.const.u32 %r0, [_ZL5scale]; st.u32 [%out], %r0;");
    let scale = bench.machine.symbol(bench.module, "scale").unwrap();
    bench.machine.write(MAIN, scale.address + 1, &[5]).unwrap();
    assert_eq!(bench.kinds_on(MAIN), []);
    assert_eq!((scale.bytes, &bench.output()[..4]), (4, &[3, 5, 0, 0][..]));
    let missing = bench.machine.symbol(bench.module, "scales").unwrap_err().to_string();
    assert_eq!(missing, "there is no __constant__ or __device__ variable `scales`; the file has `scale`");
}

#[test]
fn a_cards_launch_limits_hold() {
    let mut bench = Bench::zeroed("", "");
    let mut refusal = |launch| bench.launch(launch).unwrap_err().to_string();
    assert_eq!(refusal(shaped(0, 1)), "the grid's x size is 0, but a card allows 1 to 2147483647");
    assert_eq!(
        refusal(Launch { block: [33, 32, 1], ..shaped(1, 1) }),
        "a block has 1056 threads, but a card allows 1024"
    );
    assert_eq!(
        refusal(Launch { grid: [1, 65_536, 1], ..shaped(1, 1) }),
        "the grid's y size is 65536, but a card allows 1 to 65535"
    );
    assert!(
        refusal(Launch { dynamic_shared_bytes: limits::MAX_SHARED_BYTES + 1, ..shaped(1, 1) })
            .contains("shared memory")
    );
}

#[test]
fn a_missing_instruction_or_modifier_is_an_error_only_once_it_is_reached() {
    for instruction in ["tex.1d.v4.s32.s32", "add.novel.s32"] {
        let mut bench = Bench::zeroed("", &format!("setp.ge.u32 %p, %i, 32; @%p {instruction} %r0, %i, %i;"));
        assert_eq!(bench.kinds_on(MAIN), []);
        assert_eq!(
            bench.launch(shaped(2, 32)),
            Err(Error::Unsupported { instruction: instruction.into(), line: Some(7) })
        );
    }
}

#[test]
fn a_large_launch_is_over_budget_but_only_a_stuck_block_is_endless() {
    let options = Options { instruction_budget: 50_000, ..Options::default() };
    assert_eq!(
        Bench::zeroed("", "").launch(Launch { options, ..shaped(1 << 30, 32) }),
        Err(Error::OverBudget(50_000))
    );
    let outcome =
        Bench::zeroed("", "again: bra again;").launch(Launch { options, ..shaped(1 << 30, 32) }).unwrap();
    assert_eq!((kinds(&outcome.findings), outcome.aborted), (vec![FindingKind::EndlessLoop], true));
}

#[test]
fn float_atomics_and_races_come_out_the_same_on_any_number_of_cores() {
    let body =
        "ld.param.u64 %d0, [second]; cvt.rn.f32.u32 %r0, %i; sqrt.rn.f32 %r0, %r0; red.add.f32 [%d0], %r0;
        ld.u32 %r1, [%d0+4]; add.u32 %r1, %r1, %i; st.u32 [%d0+4], %r1;
        setp.lt.u32 %p, %tid.x, 3; @%p atom.add.u32 %r2, [%d0+8], 1; @%p st.u32 [%d0+12], %r2;";
    let [one, many] = [1, 7].map(|threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let mut bench = Bench::zeroed("", body);
            let options = Options { counters: true, ..Options::default() };
            (bench.launch(Launch { options, ..shaped(700, 96) }).unwrap(), bench.output())
        })
    });
    assert_eq!(kinds(&one.0.findings), [FindingKind::GlobalRace]);
    assert_eq!(one, many);
}

#[test]
fn a_line_has_its_counters_and_a_sample_of_its_addresses() {
    let mut bench = Bench::zeroed(
        "",
        "setp.ge.u32 %p, %i, 8; @%p bra end; mad.wide.u32 %in, %i, 28, %in; ld.u32 %r0, [%in]; end:",
    );
    let options = Options { counters: true, ..Options::default() };
    let outcome = bench.launch(Launch { options, ..Launch::default() }).unwrap();
    let LineProfile { line: 7, counters, samples } = &outcome.lines[1] else { panic!() };
    assert_eq!(
        (counters.global_load_sectors, counters.global_load_ideal_sectors, counters.divergent_branches),
        (8, 1, 1)
    );
    assert_eq!((counters.warp_instructions, counters.thread_instructions), (4, 2 * 32 + 2 * 8));
    assert_eq!(samples[0].offsets[6..9], [Some(192), Some(224), None]);
}

/// Prints `format` from each thread, with 8 bytes for each argument.
fn printing(format: &str, arguments: &[u64]) -> Bench {
    let declarations = format!(
        ".global .b8 text[200] = {{{}}};",
        format!("{:?}", format.as_bytes()).trim_matches(['[', ']'])
    );
    let call = "{ .param .b64 a; .param .b64 b; st.param.b64 [a], text; ld.param.u64 %d0, [first]; st.param.b64 [b], %d0; call vprintf, (a, b); }";
    let mut bench = Bench::zeroed(&declarations, call);
    bench
        .machine
        .write(
            MAIN,
            bench.buffers[0],
            &arguments.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>(),
        )
        .unwrap();
    bench
}

#[test]
fn printf_formats_as_c_does() {
    let reals = [-1.5, 12345.678, 0.0001, 1e20, 100.0, f64::NAN].map(f64::to_bits);
    let arguments = [&[-42i64 as u64, 255, 65 << 32 | 7][..], &reals].concat();
    let mut bench = printing("%6lld|%#llx|%-3d|%c|%07.2f|%e|%g|%g|%g|%f|100%%", &arguments);
    assert_eq!(
        bench.launch(shaped(1, 1)).unwrap().printed,
        "   -42|0xff|7  |A|-001.50|1.234568e+04|0.0001|1e+20|100|nan|100%"
    );
}

#[test]
fn printed_output_is_capped() {
    let outcome = printing("twenty bytes of text", &[]).launch(shaped(64, 256)).unwrap();
    assert_eq!((outcome.printed.len(), outcome.printed_truncated), (limits::MAX_PRINTED_BYTES, true));
}

#[test]
fn bad_ptx_is_refused_with_its_line() {
    let refusal = |text: &str| Module::parse(text, "kernel.cu").unwrap_err().to_string();
    assert_eq!(
        refusal("__global__ void k() {}"),
        "line 1 of the PTX: expected `.version`, with which PTX begins, found `__global__`"
    );
    assert_eq!(refusal(&module("", "add.u32 %r0 %r1;")), "line 12 of the PTX: expected `,`, found `%r1`");
    assert_eq!(
        refusal(&module("", &"{".repeat(100_000))),
        "line 12 of the PTX: braces are nested too deeply"
    );
}

#[test]
fn a_kernel_lists_its_parameters_whatever_the_line_ends() {
    let text = "\u{feff}.version 8.0\r\n.entry _Z4stepPfd(.param .u64 .ptr .align 1 a, .param .f32 b, .param .align 8 .b8 c[12])\r\n.maxntid 64, 2 {}";
    let module = Module::parse(text, "kernel.cu").unwrap();
    let kernel = module.kernel("step").unwrap();
    let params: Vec<_> = kernel.params.iter().map(|param| (param.offset, param.bytes)).collect();
    assert_eq!(params, [(0, 8), (8, 4), (16, 12)]);
    assert_eq!(kernel.max_threads, Some(128));
}

fn sampled(allowance: u64, block_effort: Option<u64>, launch: Launch<'static>) -> Launch<'static> {
    let sampling = Some(Sampling { allowance, block_effort });
    Launch { options: Options { sampling, ..Options::default() }, ..launch }
}

#[test]
fn a_sample_is_undone_down_to_which_bytes_are_set() {
    let add = "ld.u32 %r0, [%in]; add.u32 %r0, %r0, 1; st.u32 [%in], %r0; st.u16 [%out], %r0;";
    let mut bench = Bench::new("", add);
    bench.machine.fill(MAIN, bench.buffers[0], 1 << 16, 0).unwrap();
    let outcome = bench.launch(sampled(0, None, shaped(100, 32))).unwrap();
    assert_eq!((outcome.sampled_blocks, outcome.findings), (Some(2), vec![]));
    assert!(bench.output()[..12_800].chunks(4).all(|word| word == [1, 0, 0xcd, 0xcd]));
    assert_eq!(bench.machine.read(MAIN, bench.buffers[1], &mut [0; 12_800]).unwrap().unset_bytes, 6400);
    assert_eq!(bench.launch(sampled(u64::MAX, None, shaped(100, 32))).unwrap().sampled_blocks, None);
}

#[test]
fn a_long_block_of_a_sample_is_given_up_and_then_run_without_checks() {
    let count = "mov.u32 %r0, 0; again: add.u32 %r0, %r0, 1; setp.lt.u32 %p, %r0, 1000; @%p bra again; st.u32 [%out], %r0;";
    let mut bench = Bench::zeroed("", count);
    let outcome = bench.launch(sampled(0, Some(100), shaped(1, 32))).unwrap();
    assert_eq!((outcome.sampled_blocks, outcome.aborted), (Some(0), false));
    assert_eq!(bench.output()[..4], 1000u32.to_le_bytes());
}

#[test]
fn two_builds_share_their_variables() {
    let build = |body: &str| {
        let body = format!("ld.global.u32 %r0, [calls]; {body} st.u32 [%out], %r0;");
        Module::parse(&module(".global .u32 calls = 5;", &body), "kernel.cu").unwrap()
    };
    let mut bench = Bench::zeroed("", "");
    bench.module = bench.machine.load_both(&build(""), &build("add.u32 %r0, %r0, 100;")).unwrap();
    let calls = bench.machine.symbol(bench.module, "calls").unwrap();
    bench.machine.write(MAIN, calls.address, &[7]).unwrap();
    let mut first_byte =
        |allowance| bench.launch(sampled(allowance, None, shaped(9, 32))).map(|_| bench.output()[0]);
    assert_eq!((first_byte(u64::MAX), first_byte(0)), (Ok(7), Ok(107)));
}

#[test]
fn every_shape_and_size_of_access_gives_the_same_bytes_with_checks_and_without() {
    // Each thread's element: in order, in rows of 16 or 8, shared by 8, backwards, and far apart.
    let indices = [
        "mov.u32 %r1, %i;",
        "and.b32 %r1, %i, 0xf0; add.u32 %r1, %r1, %i;",
        "and.b32 %r1, %i, 0xf8; mad.lo.u32 %r1, %r1, 2, %i;",
        "shr.u32 %r1, %i, 3;",
        "sub.u32 %r1, 200, %i;",
        "mul.lo.u32 %r1, %i, 37; and.b32 %r1, %r1, 1023;",
    ];
    let types = [("s8", 1, "%d2"), ("u8", 1, "%r2"), ("s16", 2, "%r2"), ("s32", 4, "%d2"), ("u64", 8, "%d2")];
    let vectors = [("v2.u32", 8, "{%r2, %r3}"), ("v4.u8", 4, "{%r0, %r2, %r3, %r1}")];
    let input: Vec<u8> = (0..1u32 << 16).map(|index| (index.wrapping_mul(0x9e37_79b9) >> 24) as u8).collect();
    for (index, (ty, size, value)) in
        indices.iter().flat_map(|index| types.iter().chain(&vectors).map(move |ty| (index, ty)))
    {
        for active in [96, 77] {
            // What is stored is read back at once, and stored again in full.
            let body = format!(
                "setp.ge.u32 %p, %i, {active}; {index} mov.u64 %d2, 0; mov.u32 %r2, 0; @%p bra end;
                ld.param.u64 %d0, [first]; mad.wide.u32 %d0, %r1, {size}, %d0;
                ld.param.u64 %d1, [second]; mad.wide.u32 %d1, %r1, {size}, %d1;
                ld.{ty} {value}, [%d0]; st.{ty} [%d1], {value}; ld.{ty} {value}, [%d1];
                end: st.u32 [%out+16384], %r2; mad.wide.u32 %out, %i, 4, %out; st.u64 [%out+32768], %d2;"
            );
            let [checked, quick] = [true, false].map(|checks| {
                let mut bench = Bench::zeroed("", &body);
                bench.machine.write(MAIN, bench.buffers[0], &input).unwrap();
                let options = Options { checks, counters: true, ..Options::default() };
                (bench.launch(Launch { options, ..shaped(1, 96) }).unwrap().lines, bench.output())
            });
            assert!(checked == quick, "{index} {ty} {active}");
        }
    }
}
