//! A scratch folder to run the binary in.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

pub struct Sandbox(tempfile::TempDir);

/// How a command ended, and what it printed.
#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

/// A file of the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn shipped(path: &str) -> String {
    fs::read_to_string(repository(path)).unwrap()
}

/// Writes past the test harness's capture, so that a skip is always seen.
pub fn skipped(reason: &str) {
    std::io::stderr().write_all(format!("SKIPPED: {reason}\n").as_bytes()).unwrap();
}

/// `text` with `from`, which must be in it, replaced once.
#[track_caller]
pub fn edited(text: &str, from: &str, to: &str) -> String {
    assert!(text.contains(from), "{from:?} is not in the text");
    text.replacen(from, to, 1)
}

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A sandbox that is a student's folder for the two core labs.
    pub fn student() -> Self {
        let sandbox = Self::new();
        sandbox.run("init . nbody sobel").exits(0);
        sandbox
    }

    /// A student's folder for one lab, in which `file` is the plain rung's with one edit.
    #[track_caller]
    pub fn plain_but(lab: &str, file: &str, from: &str, to: &str) -> Self {
        let sandbox = Self::new();
        sandbox.run(&format!("init . {lab}")).exits(0);
        sandbox.copy(&format!("labs/{lab}/solution/01-plain"), lab).edit(&format!("{lab}/{file}"), from, to);
        sandbox
    }

    #[track_caller]
    pub fn edit(&self, path: &str, from: &str, to: &str) -> &Self {
        self.write(path, edited(&self.read(path), from, to))
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), contents).unwrap();
        self
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    /// Copies a file or a folder of the repository here.
    pub fn copy(&self, from: &str, to: &str) -> &Self {
        let Ok(entries) = fs::read_dir(repository(from)) else {
            return self.write(to, fs::read(repository(from)).unwrap());
        };
        for name in entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()) {
            self.copy(&format!("{from}/{name}"), &format!("{to}/{name}"));
        }
        self
    }

    /// The binary, in this folder, with the cache that all tests share. It sees no card, so that every
    /// machine gives the same results.
    pub fn command(&self) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_parlab"));
        command
            .current_dir(self.0.path())
            .env("PARLAB_CACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
        command.env("CUDA_VISIBLE_DEVICES", "").env_remove("CLICOLOR_FORCE").env_remove("NO_COLOR");
        command
    }

    /// Runs `arguments`, split at spaces.
    pub fn run(&self, arguments: &str) -> Ran {
        Ran::of(self.command().args(arguments.split_whitespace()))
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    /// The first track of the first lab in a report.
    #[track_caller]
    pub fn track(&self) -> Value {
        self.json()["labs"][0]["tracks"][0].clone()
    }

    /// That track's verdict and diagnosis, as `wrong: seams`, or the verdict alone.
    #[track_caller]
    pub fn outcome(&self) -> String {
        let track = self.track();
        let words: Vec<_> =
            ["verdict", "diagnosis"].iter().filter_map(|field| track[field].as_str()).collect();
        words.join(": ")
    }

    /// The error that ended the command, without any progress before it.
    #[track_caller]
    pub fn error(&self) -> &str {
        &self.stderr[self.stderr.find("error: ").unwrap_or_else(|| panic!("no error: {self:?}"))..]
    }
}
