//! The main loop of the solution process. The grader generates a `main` that calls [`serve`].

pub mod foreign;
pub mod interrupts;
mod replay;
pub mod sampling;
mod signals;
pub mod stand_ins;
pub mod writes;

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{FromRawFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::sync::{Arc, Mutex};

use bytemuck::Pod;
use memmap2::MmapMut;

use crate::gpu::{self, Gpu};
use crate::tunables;
use crate::wire::{self, Argument, CallBatch, SolutionStatus};

/// What a main thread gets on Linux and macOS; rayon's default is a quarter of it.
const STACK_BYTES: usize = 8 << 20;
const MAX_PANIC_CHARACTERS: usize = 2000;

/// The arguments of one call, taken in the order of the solution's parameters.
pub struct Call<'a> {
    /// The size of `Real` in this call.
    pub real_bytes: u8,
    /// The address of the shared memory that holds the arrays.
    arena: usize,
    arrays: std::vec::IntoIter<&'a mut [u8]>,
    counts: std::vec::IntoIter<u64>,
    reals: std::vec::IntoIter<f64>,
}

impl<'a> Call<'a> {
    /// The call whose arrays lie in `arena`.
    pub fn new(arena: &'a mut [u8], arguments: &[Argument], real_bytes: u8) -> Self {
        let mut arrays = Vec::new();
        let mut counts = Vec::new();
        let mut reals = Vec::new();
        let address = arena.as_ptr() as usize;
        let (mut rest, mut used) = (arena, 0);
        for argument in arguments {
            match *argument {
                Argument::Array { offset, bytes } => {
                    let (array, after) = rest[(offset - used) as usize..].split_at_mut(bytes as usize);
                    arrays.push(array);
                    (rest, used) = (after, offset + bytes);
                }
                Argument::Count { value } => counts.push(value),
                Argument::Real { value } => reals.push(value),
            }
        }
        Self {
            real_bytes,
            arena: address,
            arrays: arrays.into_iter(),
            counts: counts.into_iter(),
            reals: reals.into_iter(),
        }
    }

    /// The next array.
    pub fn array<T: Pod>(&mut self) -> &'a mut [T] {
        bytemuck::cast_slice_mut(self.arrays.next().expect(MISMATCH))
    }

    /// The next whole number.
    pub fn count(&mut self) -> usize {
        self.counts.next().expect(MISMATCH) as usize
    }

    /// The next real number.
    pub fn real(&mut self) -> f64 {
        self.reals.next().expect(MISMATCH)
    }
}

const MISMATCH: &str = "this program was built for another lab; build it again";

/// The generated function that unpacks a [`Call`] and calls the solution.
pub type EntryPoint = fn(&mut Call<'_>) -> gpu::Result<()>;

/// Answers the grader's jobs until it hangs up.
pub fn serve(entry: EntryPoint, uses_gpu: bool) {
    if uses_gpu && std::env::var_os(wire::REPLAY_VARIABLE).is_some() {
        return serve_on(Caller::MainThread, &|call| {
            gpu::alone::run(Some(call.real_bytes), |_| entry(call)).map_err(gpu::Error::new)
        });
    }
    if uses_gpu {
        // SAFETY: the grader passes this descriptor to every GPU solution, and this runs once.
        gpu::connect(unsafe { inherit(wire::DEVICE_FD) });
    }
    serve_on(Caller::Pool, &entry);
}

/// The thread that calls the solution.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Caller {
    /// One of a pool that has the job's number of threads.
    Pool,
    /// One that is kept for this, and from which the solution starts its own.
    OwnThread,
    MainThread,
}

type Entry<'a> = &'a (dyn Fn(&mut Call<'_>) -> gpu::Result<()> + Sync);

fn serve_on(caller: Caller, entry: Entry) {
    let served = match replay::saved() {
        Some(saved) => saved.and_then(|(job, mut arena)| call_saved(caller, entry, &job, &mut arena)),
        None => serve_jobs(caller, entry),
    };
    if let Err(error) = served {
        eprintln!("this program is started by parlab, and lost touch with it: {error}");
        std::process::exit(3);
    }
}

/// Takes a descriptor that the grader opened for this process.
///
/// # Safety
/// The grader must have passed `descriptor`, and nothing else in the process may own it.
pub unsafe fn inherit<T: From<OwnedFd>>(descriptor: RawFd) -> T {
    // SAFETY: the caller's promise.
    T::from(unsafe { OwnedFd::from_raw_fd(descriptor) })
}

/// Maps the arena anew if it has grown past `mapped`.
pub fn map_arena<'a>(
    file: &File,
    mapped: &'a mut Option<MmapMut>,
    bytes: u64,
) -> io::Result<&'a mut MmapMut> {
    let map = match mapped.take() {
        Some(map) if map.len() as u64 >= bytes => map,
        // SAFETY: the arena never shrinks. The grader touches it only while the solution is stopped, and
        // the device process only while the solution waits for it or has lent it pinned memory.
        _ => unsafe { MmapMut::map_mut(file)? },
    };
    Ok(mapped.insert(map))
}

/// Ends this process soon after the grader's, so that an endless loop does not outlive a Ctrl-C.
/// On Linux the kernel sees to that.
pub fn exit_with_parent() {
    if !cfg!(target_os = "linux") {
        let parent = std::os::unix::process::parent_id();
        std::thread::spawn(move || {
            while std::os::unix::process::parent_id() == parent {
                std::thread::sleep(std::time::Duration::from_secs(1));
            }
            std::process::exit(3);
        });
    }
}

/// Sets the tunables of `job`, and returns a pool with its number of threads.
pub fn prepare<'a>(
    pool: &'a mut Option<rayon::ThreadPool>,
    job: &CallBatch,
) -> io::Result<&'a rayon::ThreadPool> {
    tunables::set(job);
    pool_of(job.threads, pool)
}

fn pool_of(threads: u32, pool: &mut Option<rayon::ThreadPool>) -> io::Result<&rayon::ThreadPool> {
    let workers = match pool.take() {
        Some(pool) if pool.current_num_threads() == threads as usize => pool,
        _ => rayon::ThreadPoolBuilder::new()
            .num_threads(threads as usize)
            .stack_size(STACK_BYTES)
            .build()
            .map_err(io::Error::other)?,
    };
    Ok(pool.insert(workers))
}

fn call_saved(caller: Caller, entry: Entry, job: &CallBatch, arena: &mut [u8]) -> io::Result<()> {
    replay::show_panics();
    tunables::set(job);
    let mut calls =
        || job.calls.iter().try_for_each(|arguments| entry(&mut Call::new(arena, arguments, job.real_bytes)));
    let outcome =
        if caller == Caller::Pool { pool_of(job.threads, &mut None)?.install(calls) } else { calls() };
    match outcome {
        Ok(()) => eprintln!("The function has returned."),
        Err(error) => eprintln!("{error}"),
    }
    Ok(())
}

fn serve_jobs(caller: Caller, entry: Entry) -> io::Result<()> {
    exit_with_parent();
    // SAFETY: the grader passes these descriptors to every solution, and this runs once.
    let (control, file) =
        unsafe { (inherit::<UnixStream>(wire::CONTROL_FD), inherit::<File>(wire::ARENA_FD)) };

    let control = Arc::new(control);
    report_panics(Arc::clone(&control));
    wire::send(&*control, &SolutionStatus::Ready)?;

    let mut mapped = None;
    let mut pool = None::<rayon::ThreadPool>;
    while let Ok(job) = wire::receive::<CallBatch>(&*control) {
        let arena = map_arena(&file, &mut mapped, job.arena_bytes)?;
        gpu::locate_arena(arena);
        sampling::prepare(&job);
        tunables::set(&job);
        let workers = match caller {
            Caller::Pool => Some(pool_of(job.threads, &mut pool)?),
            Caller::OwnThread => Some(pool_of(1, &mut pool)?),
            Caller::MainThread => None,
        };
        let address = arena.as_ptr() as usize;
        let call = |arguments: &Vec<Argument>| entry(&mut Call::new(arena, arguments, job.real_bytes));
        let calls = || job.calls.iter().try_for_each(call);
        let work = || match workers {
            Some(workers) => interrupts::during(|| workers.install(calls)),
            None => calls(),
        };
        let ((outcome, writes), effort) =
            sampling::during(&job, address, || writes::watching(&job, address, work));
        io::stdout().flush()?;
        let status = match (outcome, effort) {
            (Ok(()), Some(effort)) => SolutionStatus::Sampled { effort },
            (Ok(()), None) => {
                writes.map_or(SolutionStatus::Done, |writes| SolutionStatus::Watched { writes })
            }
            (Err(error), _) => SolutionStatus::Failed { message: error.to_string() },
        };
        wire::send(&*control, &status)?;
    }
    Ok(())
}

/// The first panic on any thread ends the process, so that other threads cannot wait for it for ever.
fn report_panics(control: Arc<UnixStream>) {
    let first = Mutex::new(());
    std::panic::set_hook(Box::new(move |panic| {
        let _only_one = first.lock();
        let message =
            panic.payload_as_str().unwrap_or("no message").chars().take(MAX_PANIC_CHARACTERS).collect();
        let (file, line) = panic.location().map_or(("", 0), |place| (place.file(), place.line()));
        // If the grader has gone, nobody is left to tell.
        let _ = wire::send(&*control, &SolutionStatus::Panicked { message, file: file.to_owned(), line });
        std::process::exit(101);
    }));
}

/// The handle that a GPU solution is given.
pub fn gpu() -> Gpu {
    Gpu::existing()
}
