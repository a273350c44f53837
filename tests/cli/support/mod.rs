//! A scratch folder to run the binary in.

mod wait;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use assert_cmd::assert::{Assert, OutputAssertExt};
use serde_json::Value;
pub use wait::{Background, wait_until};

const PARLAB: &str = env!("CARGO_BIN_EXE_parlab");

pub struct Sandbox(tempfile::TempDir);

/// A file of the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn shipped(path: &str) -> String {
    fs::read_to_string(repository(path)).unwrap()
}

/// Says that a test, or a part of one, cannot run on this machine. If `PARLAB_TEST_NO_SKIPS` is set, the test fails.
#[track_caller]
pub fn skip(reason: &str) {
    // This writes past the test harness's capture, so that a skip is always seen.
    std::io::stderr().write_all(format!("SKIPPED: {reason}\n").as_bytes()).unwrap();
    assert!(std::env::var_os("PARLAB_TEST_NO_SKIPS").is_none(), "PARLAB_TEST_NO_SKIPS is set, but {reason}");
}

/// `text` with `from`, which must be in it, replaced once.
#[track_caller]
pub fn edited(text: &str, from: &str, to: &str) -> String {
    assert!(text.contains(from), "{from:?} is not in the text");
    text.replacen(from, to, 1)
}

/// A report's text without the reasons for `parallel`, whose figures vary with the machine and its compilers.
pub fn without_measures(text: &str) -> String {
    let cut = |rest: &str| {
        let (points, reason) = rest.split_once(':').unwrap();
        format!("{points}: [measured]{}", reason.split_once("points.").unwrap().1)
    };
    let mut pieces = text.split("Points for parallel:");
    let first = pieces.next().map(str::to_owned);
    Vec::from_iter(first.into_iter().chain(pieces.map(cut))).join("Points for parallel:")
}

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A sandbox that is a student's folder for the two core labs.
    pub fn student() -> Self {
        let sandbox = Self::new();
        sandbox.run("init . nbody sobel").code(0);
        sandbox
    }

    /// A student's folder for one lab, in which `file` is the plain rung's with one edit.
    #[track_caller]
    pub fn plain_but(lab: &str, file: &str, from: &str, to: &str) -> Self {
        let sandbox = Self::new();
        sandbox.run(&format!("init . {lab}")).code(0);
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

    /// Puts a course file into a class's results folder, so that `class grade` draws no seed.
    pub fn fix_seed(&self, results: &str) -> &Self {
        self.write(&format!("{results}/course.toml"), "format = 1\nseed = 1\n")
    }

    /// Writes a shell script that can be run.
    pub fn script(&self, path: &str, body: &str) -> &Self {
        // Another process writes it, so that no child of another test can hold it open when it is run.
        let draft = format!("{path}.draft");
        self.write(&draft, format!("#!/bin/sh\n{body}\n"));
        self.program("install").args([&draft, path]).assert().success();
        fs::remove_file(self.path(&draft)).unwrap();
        self
    }

    /// Any program, in this folder, with the binary's path in `PARLAB`. The binary uses the cache that all tests
    /// share, and sees no card, so that every machine gives the same results.
    pub fn program(&self, name: &str) -> Command {
        let mut command = Command::new(name);
        command.current_dir(self.0.path()).env("PARLAB", PARLAB);
        command.env("PARLAB_CACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
        command.env("CUDA_VISIBLE_DEVICES", "").env_remove("CLICOLOR_FORCE").env_remove("NO_COLOR");
        command
    }

    /// The binary, with `arguments` split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(PARLAB);
        command.args(arguments.split_whitespace());
        command
    }

    /// Runs [`Self::command`] to its end.
    pub fn run(&self, arguments: &str) -> Assert {
        self.command(arguments).assert()
    }
}

/// Reads what a command has printed.
pub trait AssertExt: std::fmt::Debug {
    fn stdout_text(&self) -> String;

    fn stderr_text(&self) -> String;

    #[track_caller]
    fn json(&self) -> Value {
        serde_json::from_str(&self.stdout_text()).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    /// The first track of the first lab in a report.
    #[track_caller]
    fn track(&self) -> Value {
        self.json()["labs"][0]["tracks"][0].clone()
    }

    /// That track's verdict and diagnosis, as `wrong: seams`, or the verdict alone.
    #[track_caller]
    fn outcome(&self) -> String {
        let track = self.track();
        let words: Vec<_> =
            ["verdict", "diagnosis"].iter().filter_map(|field| track[field].as_str()).collect();
        words.join(": ")
    }

    /// The error that ended the command, without any progress before it.
    #[track_caller]
    fn error(&self) -> String {
        let mut stderr = self.stderr_text();
        stderr.split_off(stderr.find("error: ").unwrap_or_else(|| panic!("no error: {self:?}")))
    }
}

impl AssertExt for Assert {
    fn stdout_text(&self) -> String {
        String::from_utf8_lossy(&self.get_output().stdout).into_owned()
    }

    fn stderr_text(&self) -> String {
        String::from_utf8_lossy(&self.get_output().stderr).into_owned()
    }
}
