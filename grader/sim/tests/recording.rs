//! Recording single blocks of a launch.

use parlab_sim::recording::{Abridgement, Recording, RequestSpace, Step};
use parlab_sim::{Launch, Machine, Module, Stream};

/// Each thread adds up every 32nd of `n` words, unless it meets one that is `stop`, and stores the sum in its first.
const SUM: &str = "
.version 8.0
.target sm_90
.address_size 64
.visible .entry sum(.param .u64 data, .param .u32 n) {
    .reg .pred %p<3>; .reg .b32 %r<6>; .reg .b64 %rd<5>;
    ld.param.u64 %rd1, [data];
    ld.param.u32 %r1, [n];
    mov.u32 %r2, %tid.x;
    mul.wide.u32 %rd2, %r2, 4;
    add.s64 %rd3, %rd1, %rd2;
    mov.u64 %rd4, %rd3;
    mov.u32 %r3, 0;
again:
    .pragma \"nounroll\";
    ld.global.u32 %r4, [%rd4];
    STOP
    add.s32 %r3, %r3, %r4;
    add.s64 %rd4, %rd4, 128;
    add.s32 %r2, %r2, 32;
    setp.lt.s32 %p1, %r2, %r1;
    @%p1 bra again;
done:
    st.global.u32 [%rd3], %r3;
    ret;
}";
const WORDS: u32 = 320_000;
const ABRIDGED: Abridgement =
    Abridgement { iterations: 8, places: 1, ignores_early_exits: false, effort: 10_000 };

fn record(stop: &str, abridgement: Abridgement) -> Recording {
    let mut machine = Machine::default();
    let module = machine.load(&Module::parse(&SUM.replace("STOP", stop), "sum.cu").unwrap()).unwrap();
    let data = machine.alloc(u64::from(WORDS) * 4, "data").unwrap();
    machine.fill(Stream::DEFAULT, data, u64::from(WORDS) * 4, 1).unwrap();
    let args = [data.to_le_bytes().to_vec(), WORDS.to_le_bytes().to_vec()];
    let launch = Launch { kernel: "sum", grid: [1; 3], block: [32, 1, 1], args: &args, ..Launch::default() };
    let sampler = machine.sampler(module, &launch).unwrap();
    assert_eq!(sampler.listing().loops.len(), 1);
    assert!(sampler.listing().instructions[7].forbids_unrolling);
    let recording = sampler.record(0, abridgement).unwrap();
    let mut first = [0; 4];
    machine.read(Stream::DEFAULT, data, &mut first).unwrap();
    assert_eq!(first, [1; 4], "a recorded block leaves memory as it was");
    recording
}

/// The loads that a recording stands for, and the bytes from its first to its last.
fn loads(recording: &Recording) -> (f32, u64) {
    let steps = &recording.warps[0];
    let load = |step: &Step| match step {
        Step::Request(request) if !request.writes && request.space == RequestSpace::Global => {
            Some(request.address)
        }
        _ => None,
    };
    let skipped = steps.iter().map(|step| match step {
        Step::Skip { like, times } => {
            times * steps[like.start as usize..like.end as usize].iter().filter_map(load).count() as f32
        }
        _ => 0.0,
    });
    let run: Vec<_> = steps.iter().filter_map(load).collect();
    (run.len() as f32 + skipped.sum::<f32>(), run[run.len() - 1] - run[0])
}

#[test]
fn a_counted_loop_is_wound_forward_and_stands_for_all_its_iterations() {
    let recording = record("", ABRIDGED);
    assert!(recording.is_complete && recording.warps[0].len() < 50);
    assert_eq!(loads(&recording), (10_000.0, 9_999 * 128));
}

#[test]
fn a_loop_that_its_data_may_end_is_wound_forward_only_when_asked() {
    let stop = "setp.eq.f32 %p2, %r4, 0f00000000; @%p2 bra done;";
    assert!(!record(stop, ABRIDGED).is_complete);
    let recording = record(stop, Abridgement { ignores_early_exits: true, places: 4, ..ABRIDGED });
    assert!(recording.is_complete);
    assert_eq!(loads(&recording), (10_000.0, 9_999 * 128));
}
