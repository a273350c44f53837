//! Runs a built program with the user's own input and output. For the simulator, this process is its device process.

use std::ffi::OsString;
use std::io::Read;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use parlab_base::error::{Error, Exit, OrMachine, Result};
use parlab_base::parallel::lock;
use parlab_cudart::{Log, Settings, library};
use parlab_report::Verdict;
use parlab_report::program::ProgramReport;
use parlab_runner::device::spec::SIMULATOR;
use parlab_sandbox::foreground;

use super::summary::{Impatience, TICK, absorb};

/// What a program gets to end by itself after a signal, and its helpers after its end.
const GRACE: Duration = Duration::from_secs(1);
const MAX_PRINTED_BYTES: usize = 64 << 20;

pub struct ProgramRun<'a> {
    pub program: &'a Path,
    pub arguments: &'a [OsString],
    pub settings: Settings,
    /// Whether its standard output goes into the report.
    pub captures: bool,
    pub time_limit: Option<Duration>,
}

impl ProgramRun<'_> {
    pub fn run(&self, report: &mut ProgramReport) -> Result<()> {
        let (near, far) = UnixStream::pair().or_machine("make a channel to the program")?;
        let mut command = Command::new(std::path::absolute(self.program).or_machine("find the program")?);
        command.args(self.arguments).stdout(if self.captures { Stdio::piped() } else { Stdio::inherit() });
        let started = foreground::spawn(command, library::CHANNEL_VARIABLE, far.into());
        let mut child = started.map_err(|error| {
            Error::in_file(self.program, format!("this cannot be run: {error}; name a source or a program"))
        })?;

        let (log, printed) = (Arc::new(Mutex::new(Log::default())), Arc::new(Mutex::new(Vec::new())));
        let (settings, shared) = (self.settings, Arc::clone(&log));
        let server = thread::spawn(move || {
            let parting = parlab_cudart::serve(near, settings, Arc::clone(&shared));
            let is_stopped = lock(&shared).stopped;
            parting.let_go(is_stopped.then_some(Exit::FellShort as u8));
        });
        let reader = child.stdout.take().map(|pipe| collect(pipe, Arc::clone(&printed)));
        let status = self.watch(&mut child, &log, report)?;
        // A kernel may still be running, or a child of the program may hold the pipe.
        let deadline = Instant::now() + GRACE;
        let is_busy = || {
            !server.is_finished() && lock(&log).running.is_none()
                || reader.as_ref().is_some_and(|reader| !reader.is_finished())
        };
        while is_busy() && Instant::now() < deadline {
            thread::sleep(TICK / 5);
        }

        report.printed = String::from_utf8_lossy(&lock(&printed)).into_owned();
        report.exit_code =
            status.and_then(|status| status.code().or(status.signal().map(|signal| 128 + signal)));
        match (status.and_then(|status| status.signal()), report.exit_code) {
            (Some(signal), _) => report.conclude(
                Verdict::Crashed,
                format!("the program was ended by {}", foreground::describe(signal)),
            ),
            (None, Some(code @ 1..)) => {
                report.conclude(Verdict::Wrong, format!("the program's exit code is {code}"))
            }
            _ => {}
        }
        let log = lock(&log).clone();
        if log.started || report.device == SIMULATOR {
            SIMULATOR.clone_into(&mut report.device);
            absorb(report, log);
        }
        Ok(())
    }

    /// Returns how the program ended, unless it had to be stopped.
    fn watch(
        &self,
        child: &mut Child,
        log: &Mutex<Log>,
        report: &mut ProgramReport,
    ) -> Result<Option<ExitStatus>> {
        let (started, mut impatience) = (Instant::now(), Impatience::new());
        loop {
            let status = child.try_wait().or_machine("wait for the program")?;
            if let Some(signal) = foreground::caught() {
                report.interrupted_by = Some(signal);
                report.conclude(Verdict::Skipped, "the program was stopped");
                foreground::end(child, signal, GRACE);
                return Ok(None);
            } else if status.is_some() {
                return Ok(status);
            } else if let Some(limit) = self.time_limit.filter(|&limit| started.elapsed() > limit) {
                report.conclude(
                    Verdict::TimedOut,
                    format!("after the {limit:?} of `--time-limit`, the program was stopped"),
                );
                foreground::end(child, foreground::TERMINATE, GRACE);
                return Ok(None);
            }
            impatience.look_at(&lock(log));
            thread::sleep(TICK);
        }
    }
}

/// Reads to the end, and keeps the start.
fn collect(mut pipe: impl Read + Send + 'static, printed: Arc<Mutex<Vec<u8>>>) -> JoinHandle<()> {
    thread::spawn(move || {
        let mut piece = [0; 1 << 14];
        while let Ok(count @ 1..) = pipe.read(&mut piece) {
            let mut printed = lock(&printed);
            let room = MAX_PRINTED_BYTES - printed.len();
            printed.extend_from_slice(&piece[..count.min(room)]);
        }
    })
}
