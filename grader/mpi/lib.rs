//! The program that each rank of an mpi solution runs. The grader generates a `main` that calls [`serve`].
//!
//! It needs an MPI library, so it is no member of the workspace: the command holds this source, and builds it when
//! an mpi track is first run.

mod board;
mod call_log;
mod calls;
mod collectives;
mod data;
mod echo;
mod errors;
mod foreign;
mod library;
mod pipes;
mod schedule;
mod wait;
mod watcher;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::time::Instant;

use mpi::ffi::{self, MPI_Comm};
use mpi::raw::{AsRaw, FromRaw};
use mpi::topology::SimpleCommunicator;
use mpi::traits::*;
use parlab_api::harness::{self, Call};
use parlab_api::wire::ranks::{self, CallSummary, RankCommand, RankEvent};
use parlab_api::wire::{Argument, CallBatch};
use rayon::prelude::*;

/// The generated function that unpacks a [`Call`] and calls the solution.
pub type EntryPoint = fn(&SimpleCommunicator, &mut Call<'_>);

const PIECE_BYTES: usize = 1 << 18;

/// Answers the grader's commands until it hangs up. `files` are the names of the solution's own files.
pub fn serve(entry: EntryPoint, files: &'static [&'static str]) {
    let arguments: Vec<_> = std::env::args_os().collect();
    let number = |position: usize| arguments.get(position)?.to_str()?.parse::<usize>().ok();
    let outcome = match (arguments.get(1).map(Path::new), number(2), number(3)) {
        (Some(mode), ..) if mode == Path::new(ranks::RELAY) => watcher::relay(&arguments[2..]),
        (Some(folder), Some(size), Some(rank)) => work(folder, rank, size, entry, files),
        (Some(folder), Some(_), None) => watcher::watch(folder),
        _ => Err(io::ErrorKind::InvalidInput.into()),
    };
    if let Err(error) = outcome {
        eprintln!("this program is started by parlab, and cannot go on: {error}");
        std::process::exit(3);
    }
}

/// A communicator that may be handed to the one thread that calls the solution.
struct World(SimpleCommunicator);

// SAFETY: MPI was started for serialized calls, and one thread at a time has this value.
unsafe impl Send for World {}

impl World {
    /// The first `ranks` ranks. So one launch serves every case, and the ranks that are not needed sleep.
    fn of_first(ranks: u32) -> Self {
        let everyone = SimpleCommunicator::world();
        let group = everyone.group().include(&(0..ranks as i32).collect::<Vec<_>>());
        // SAFETY: every member of the group makes this call, and it writes one handle.
        unsafe {
            let mut handle: MPI_Comm = ffi::RSMPI_COMM_NULL;
            ffi::PMPI_Comm_create_group(everyone.as_raw(), group.as_raw(), ranks as i32, &mut handle);
            Self(SimpleCommunicator::from_raw(handle))
        }
    }
}

fn work(
    folder: &Path,
    rank: usize,
    size: usize,
    entry: EntryPoint,
    files: &'static [&str],
) -> io::Result<()> {
    watcher::die_with_parent();
    let open = |file, rank| File::options().read(true).write(true).open(ranks::path(folder, file, rank));
    let arena_file = open(ranks::ARENA, rank)?;
    board::open(&open(ranks::BOARD, 0)?, rank)?;
    pipes::open(folder, rank, files)?;
    let library = start(rank, size)?;
    pipes::report_panics();
    pipes::tell(&RankEvent::Ready { pid: std::process::id(), library });

    let mut mapped = None;
    let mut pool = None;
    let mut worlds = BTreeMap::new();
    while let Ok(command) = pipes::next_command() {
        if let RankCommand::Echo { peer, sizes } = &command {
            let nanoseconds =
                sizes.iter().map(|&bytes| echo::one_way(rank as i32, *peer as i32, bytes)).collect();
            let ((), summary) =
                call_log::record(SimpleCommunicator::world().as_raw(), size as u32, false, || ());
            pipes::tell(&RankEvent::Done { nanoseconds, summary });
        }
        let RankCommand::Run { job, ranks, repeats, timed, schedule } = command else { continue };
        if timed && pool.is_none() {
            let on_host =
                |name: &str| std::env::var(format!("OMPI_COMM_WORLD_LOCAL_{name}")).ok()?.parse().ok();
            take_own_cores(on_host("RANK").unwrap_or(rank), on_host("SIZE").unwrap_or(size));
        }
        let arena = harness::map_arena(&arena_file, &mut mapped, job.arena_bytes)?;
        let world = worlds.entry(ranks).or_insert_with(|| World::of_first(ranks));
        let event = harness::prepare(&mut pool, &job)?.install(|| {
            // Only a unique borrow may cross to the pool's thread, since `World` is not `Sync`.
            let World(world) = &*{ &mut *world };
            let calls = || match repeats {
                0 | 1 => call_each(world, entry, arena, &job),
                _ => repeat(world, entry, arena, &job, repeats),
            };
            let follow = || schedule::follow(schedule, rank, ranks, calls);
            let wants_own_time = job.tunables.iter().any(|tunable| tunable.name == ranks::OWN_TIME);
            let ((nanoseconds, own_nanoseconds), summary) =
                call_log::record(world.as_raw(), ranks, !timed, || {
                    if wants_own_time { call_log::with_own_time(follow) } else { (follow(), 0) }
                });
            RankEvent::Done { nanoseconds, summary: CallSummary { own_nanoseconds, ..summary } }
        });
        io::stdout().flush()?;
        pipes::tell(&event);
        wait::deliver_buffered_sends();
    }
    // The grader ends the launcher too, so there is nobody to finalize with.
    std::process::exit(0)
}

/// Keeps this thread, and those that it starts, to an even share of the cores. Ranks spin while they wait, so two
/// that the scheduler woke on one core would take a time slice for each message.
fn take_own_cores(rank: usize, size: usize) {
    #[cfg(target_os = "linux")]
    {
        unsafe extern "C" {
            fn sched_getaffinity(pid: i32, bytes: usize, mask: *mut [u64; 16]) -> i32;
            fn sched_setaffinity(pid: i32, bytes: usize, mask: *const [u64; 16]) -> i32;
        }
        let mut allowed = [0; 16];
        let mut own = [0; 16];
        // SAFETY: the mask has the size that the call is told.
        unsafe { sched_getaffinity(0, size_of_val(&allowed), &mut allowed) };
        let cores: Vec<usize> = (0..1024).filter(|core| allowed[core / 64] >> (core % 64) & 1 == 1).collect();
        if cores.len() >= size {
            let share = &cores[cores.len() * rank / size..cores.len() * (rank + 1) / size];
            share.iter().for_each(|core| own[core / 64] |= 1 << (core % 64));
            // SAFETY: as above.
            unsafe { sched_setaffinity(0, size_of_val(&own), &own) };
        }
    }
    let _ = (rank, size);
}

/// Starts MPI, and returns the library's name.
fn start(rank: usize, size: usize) -> io::Result<String> {
    let (universe, threading) = mpi::initialize_with_threading(mpi::Threading::Serialized)
        .ok_or_else(|| io::Error::other("MPI was already started"))?;
    std::mem::forget(universe);
    let everyone = SimpleCommunicator::world();
    if (everyone.rank() as usize, everyone.size() as usize) != (rank, size) {
        return Err(io::Error::other(
            "the launcher belongs to another MPI than the one that this program was built with",
        ));
    }
    if threading < mpi::Threading::Serialized {
        return Err(io::Error::other("this MPI library cannot be used beside threads"));
    }
    errors::report(everyone.as_raw());
    // Since MPI 4, this one has the errors of calls that name no communicator.
    errors::report(SimpleCommunicator::self_comm().as_raw());
    // Every pair talks once, so that the library has opened its shared memory before the files lose their names.
    let (sent, mut received) = (vec![0_u8; size], vec![0_u8; size]);
    everyone.all_to_all_into(&sent, &mut received);
    everyone.barrier();
    let version = mpi::environment::library_version().unwrap_or_default();
    let words = version.split([',', '\n', '\0']).next().unwrap_or_default().split_whitespace();
    Ok(words.filter(|word| *word != "Version:").collect::<Vec<_>>().join(" "))
}

/// Returns how long each call took on this rank, from a common start.
fn call_each(world: &SimpleCommunicator, entry: EntryPoint, arena: &mut [u8], job: &CallBatch) -> Vec<u64> {
    let call = |arguments: &Vec<Argument>| {
        wait::line_up(world.as_raw());
        schedule::begin_call();
        let started = Instant::now();
        entry(world, &mut Call::new(arena, arguments, job.real_bytes));
        started.elapsed().as_nanos() as u64
    };
    let nanoseconds = job.calls.iter().map(call).collect();
    // A rank that is done stays busy, so that ranks which get less than a core each show a busy machine.
    wait::line_up(world.as_raw());
    nanoseconds
}

/// Runs `job` again and again from the same start. Each answer must equal the first, which the grader then judges.
fn repeat(
    world: &SimpleCommunicator,
    entry: EntryPoint,
    arena: &mut [u8],
    job: &CallBatch,
    repeats: u32,
) -> Vec<u64> {
    let arena = &mut arena[..job.array_bytes() as usize];
    let before = arena.to_vec();
    let mut nanoseconds = call_each(world, entry, arena, job);
    let first = arena.to_vec();
    let pieces = before.chunks(PIECE_BYTES).zip(first.chunks(PIECE_BYTES));
    let pieces: Vec<_> = pieces.map(|(before, first)| (first, (before != first).then_some(before))).collect();
    arena.copy_from_slice(&before);
    for count in 2..=repeats {
        nanoseconds = call_each(world, entry, arena, job);
        // Each piece is compared, and put back for the next call while it is still in the cache.
        let is_same = arena.par_chunks_mut(PIECE_BYTES).zip(&pieces).all(|(piece, &(first, before))| {
            let is_same = piece == first;
            before.filter(|_| count < repeats).iter().for_each(|before| piece.copy_from_slice(before));
            is_same
        });
        if !is_same {
            let message = format!("was left with other values by call {count} than by the first");
            pipes::fault("varies-between-calls", message);
        }
        if count % repeats.div_ceil(100) == 0 || count == repeats {
            pipes::tell(&RankEvent::Repeated { count, peak_bytes: pipes::peak_bytes() });
        }
    }
    nanoseconds
}

/// Pairs of reals as the complex numbers that they are.
pub fn complex<T>(pairs: &mut [[T; 2]]) -> &mut [num_complex::Complex<T>] {
    // SAFETY: `Complex<T>` is documented to have the layout of `[T; 2]`.
    unsafe { std::slice::from_raw_parts_mut(pairs.as_mut_ptr().cast(), pairs.len()) }
}
