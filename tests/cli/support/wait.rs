//! Waiting for events, and for processes that run beside a test.

use std::fs;
use std::process::{Child, Command, Output};
use std::time::{Duration, Instant};

use assert_cmd::assert::Assert;
use tempfile::NamedTempFile;

/// Only ends a test that would otherwise hang. It is long enough for a first build on a busy machine.
const DEADLINE: Duration = Duration::from_secs(900);
const POLL_INTERVAL: Duration = Duration::from_millis(5);

#[track_caller]
pub fn wait_until(event: &str, mut has_happened: impl FnMut() -> bool) {
    let started = Instant::now();
    while !has_happened() {
        assert!(started.elapsed() < DEADLINE, "gave up waiting until {event}");
        std::thread::sleep(POLL_INTERVAL);
    }
}

/// A running process whose output can be read at any time. It is killed when it is dropped.
pub struct Background {
    child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl Background {
    pub fn start(command: &mut Command) -> Self {
        let stdout = NamedTempFile::new().unwrap();
        let stderr = NamedTempFile::new().unwrap();
        let child =
            command.stdout(stdout.reopen().unwrap()).stderr(stderr.reopen().unwrap()).spawn().unwrap();
        Self { child, stdout, stderr }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn stdout_text(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.stdout).unwrap()).into_owned()
    }

    pub fn stderr_text(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.stderr).unwrap()).into_owned()
    }

    pub fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    /// Fails at once if the process ends without the event.
    #[track_caller]
    pub fn wait_until(&mut self, event: &str, has_happened: impl Fn(&Self) -> bool) {
        let mut happened = false;
        wait_until(event, || {
            let ended = self.has_ended();
            happened = has_happened(self);
            happened || ended
        });
        assert!(happened, "it ended before {event}:\n{}{}", self.stdout_text(), self.stderr_text());
    }

    #[track_caller]
    pub fn finish(mut self) -> Assert {
        wait_until("the process ends", || self.has_ended());
        Assert::new(Output {
            status: self.child.wait().unwrap(),
            stdout: fs::read(&self.stdout).unwrap(),
            stderr: fs::read(&self.stderr).unwrap(),
        })
    }

    pub fn kill(mut self) -> Assert {
        self.child.kill().unwrap();
        self.finish()
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
