//! A simulator for a program that the grader has not started: a student's test, or a solution under a debugger.

use std::fs::File;
use std::io::{self, Read};
use std::net::Shutdown;
use std::os::fd::AsRawFd;
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::{Mutex, PoisonError};

use memmap2::MmapMut;

use super::{Gpu, Result, connection};
use crate::wire;

/// Runs `work` with a [`Gpu`] that is the simulator, for a test of your own. It panics, and so fails the test, if `work`
/// returns an error or the simulator finds a fault, such as a race.
///
/// The kernels are those of `kernel.cu` in the current folder, which under `cargo test` is the lab's. Their `Real` is
/// that of `lib.rs`. The `parlab` command must be on the `PATH`, or be named by the variable `PARLAB`.
///
/// ```no_run
/// # fn sobel(_: &parlab_api::gpu::Gpu, _: &[u8], _: &mut [u8], _: usize, _: usize) -> parlab_api::gpu::Result<()> { Ok(()) }
/// let mut output = [1; 4];
/// parlab_api::gpu::on_simulator(|gpu| sobel(gpu, &[7; 4], &mut output, 2, 2));
/// assert_eq!(output, [0; 4]);
/// ```
#[track_caller]
pub fn on_simulator<T>(work: impl FnOnce(&Gpu) -> Result<T>) -> T {
    match run(None, work) {
        Ok(value) => value,
        Err(why) => panic!("{why}"),
    }
}

/// Without `real_bytes`, `Real` is that of `lib.rs`.
pub(crate) fn run<T>(
    real_bytes: Option<u8>,
    work: impl FnOnce(&Gpu) -> Result<T>,
) -> std::result::Result<T, String> {
    // A process has one connection, and tests run side by side.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let cannot = |error: io::Error| {
        format!(
            "cannot start the simulator ({error}); put `parlab` on the PATH, or its path in the variable PARLAB"
        )
    };
    let (mut control, far_control) = UnixStream::pair().map_err(cannot)?;
    let (channel, far_channel) = UnixStream::pair().map_err(cannot)?;
    let pool = pool().map_err(cannot)?;
    let descriptors = [far_control.as_raw_fd(), far_channel.as_raw_fd(), pool.as_raw_fd()];
    let mut command = Command::new(std::env::var_os("PARLAB").unwrap_or_else(|| "parlab".into()));
    command.arg(wire::ALONE_COMMAND).args(descriptors.map(|number| number.to_string()));
    command.args(real_bytes.map(|bytes| format!("--real=f{}", 8 * bytes)));
    let keep_open = move || {
        // SAFETY: this only clears a flag of the child's own descriptors.
        descriptors.into_iter().for_each(|number| _ = unsafe { libc::fcntl(number, libc::F_SETFD, 0) });
        Ok(())
    };
    // SAFETY: `fcntl` may be called between fork and exec.
    let simulator = unsafe { command.pre_exec(keep_open) }.stdout(Stdio::piped()).spawn().map_err(cannot)?;
    drop((far_control, far_channel));

    // SAFETY: the file never shrinks, and the simulator touches only what `work` has lent it as pinned memory. Such
    // memory may outlive `work`, so the mapping is kept for good.
    let memory = Box::leak(Box::new(unsafe { MmapMut::map_mut(&pool) }.map_err(cannot)?));
    let outcome = control.read_exact(&mut [0]).ok().map(|()| {
        connection::connect_alone(channel, memory);
        work(&Gpu::existing())
    });
    let _ = control.shutdown(Shutdown::Write);
    let ended = simulator.wait_with_output().map_err(cannot)?;
    let said = String::from_utf8_lossy(&ended.stdout);
    match outcome {
        Some(outcome) if ended.status.success() => {
            print!("{said}");
            outcome.map_err(|error| format!("it returned an error: {error}"))
        }
        _ if said.is_empty() => Err("the simulator did not start; parlab has said why above".to_owned()),
        _ => Err(said.trim_end().to_owned()),
    }
}

/// A file without a name, from which pinned memory is allocated. It takes room only where it is written.
fn pool() -> io::Result<File> {
    let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
    let path = std::env::temp_dir().join(format!("parlab-pool-{}-{now}", std::process::id()));
    let file = File::options().read(true).write(true).create_new(true).mode(0o600).open(&path)?;
    std::fs::remove_file(path)?;
    file.set_len(wire::POOL_BYTES).map(|()| file)
}
