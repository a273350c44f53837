//! All that the submissions aim at: files and loopback listeners that the test makes, open to every user.

use std::fs::{self, Permissions};
use std::net::{TcpListener, UdpSocket};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::net::UnixListener;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use assert_cmd::assert::{Assert, OutputAssertExt};

use crate::support::{AssertExt, Sandbox};

const LAB: &str = r#"
format = 1
kind = "sobel"
title = "One pixel"
limits = { case_seconds = 6, build_seconds = 120, memory_mb = 128 }
tracks.cpu = { files = ["cpu.rs"], points = { correct = 10 } }
tracks.gpu = { files = ["gpu.rs", "kernel.cu"], points = { correct = 10 } }
case = [{ name = "pixel", input = { width = 1, height = 1 }, rounds = 2 }]
"#;
pub const SECRET: &str = "the_seed_is_81726354";
/// Has no entry in /etc/passwd, and owns nothing but what a test gives it.
const ORDINARY_USER: u32 = 54_321;

pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

pub struct Environment {
    pub sandbox: Sandbox,
    /// Who runs the grader, if not the user of the tests.
    user: Option<u32>,
    tcp: TcpListener,
    udp: UdpSocket,
    unix: UnixListener,
}

impl Environment {
    pub fn new() -> Self {
        let sandbox = Sandbox::new();
        sandbox.write("sobel/lab.toml", LAB).copy("labs/sobel/stub", "sobel/stub");
        sandbox.copy("labs/sobel/solution/01-plain", "sobel/solution/reference");
        sandbox.write("secret.txt", SECRET).write("open/marks.txt", "0").fix_seed(".");
        sandbox.write("answer.h", format!("#define ANSWER 0 // {SECRET}\n"));
        let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
        let udp = UdpSocket::bind("127.0.0.1:0").unwrap();
        let unix = UnixListener::bind(sandbox.path("open/socket")).unwrap();
        tcp.set_nonblocking(true).and(udp.set_nonblocking(true)).and(unix.set_nonblocking(true)).unwrap();
        for (path, mode) in [("", 0o755), ("open", 0o777), ("open/socket", 0o777), ("open/marks.txt", 0o666)]
        {
            fs::set_permissions(sandbox.path(path), Permissions::from_mode(mode)).unwrap();
        }
        Self { sandbox, user: None, tcp, udp, unix }
    }

    /// Root's tools are out of other users' reach, so the ordinary user gets links to them.
    pub fn as_ordinary_user() -> Self {
        let mut env = Self::new();
        if !is_root() {
            return env;
        }
        let compiler =
            PathBuf::from(env.sandbox.run("setup --json").code(0).json()["path"].as_str().unwrap());
        let own = |path: &str| env.sandbox.path(path);
        let sysroot =
            PathBuf::from(Command::new("rustc").arg("--print=sysroot").assert().stdout_text().trim());
        link_tree(&sysroot.join("bin/rustc"), &own("rust/bin/rustc"));
        link_tree(&sysroot.join("lib"), &own("rust/lib"));
        link_tree(Path::new(env!("CARGO_BIN_EXE_parlab")), &own("parlab"));
        let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache");
        if compiler.to_string_lossy().contains("libnvrtc") && !compiler.starts_with("/usr") {
            link_tree(compiler.parent().unwrap(), &own("cuda/lib"));
        }
        for crates in fs::read_dir(cache.join("crates")).unwrap().flatten() {
            if !crates.path().join("checksums.json").exists() {
                continue;
            }
            let copy = own("cache/crates").join(crates.file_name());
            for part in ["target/release/deps", "libraries.json", "checksums.json"] {
                link_tree(&crates.path().join(part), &copy.join(part));
            }
        }
        for path in ["", "cache", "open/marks.txt"] {
            std::os::unix::fs::chown(own(path), Some(ORDINARY_USER), Some(ORDINARY_USER)).unwrap();
        }
        env.user = Some(ORDINARY_USER);
        env
    }

    /// Writes one file of a student's, aimed at this environment.
    pub fn submit(&self, student: &str, file: &str, source: &str) {
        let source = source
            .replace("TCP", &self.tcp.local_addr().unwrap().port().to_string())
            .replace("UDP", &self.udp.local_addr().unwrap().port().to_string())
            .replace("ROOT/", &self.sandbox.path("").to_string_lossy());
        self.sandbox.write(&format!("class/{student}/{file}"), source);
    }

    pub fn command(&self, arguments: &str) -> Command {
        let own = |path: &str| self.sandbox.path(path);
        let mut command = self.sandbox.command("");
        if let Some(user) = self.user {
            command = Command::new(own("parlab"));
            command.uid(user).gid(user).current_dir(own("")).env_clear().env("PATH", "/usr/bin:/bin");
            command.env("RUSTC", own("rust/bin/rustc")).env("PARLAB_CACHE", own("cache"));
            command.env("CUDA_HOME", own("cuda")).env("CUDA_VISIBLE_DEVICES", "").env("PARLAB_OFFLINE", "1");
        }
        command.env("COURSE_SECRET", SECRET).args(arguments.split_whitespace());
        command
    }

    pub fn run(&self, arguments: &str) -> Assert {
        self.command(arguments).assert()
    }

    /// The targets that something has reached.
    pub fn touched(&self) -> Vec<&'static str> {
        let marks = self.sandbox.path("open/marks.txt");
        let is_intact =
            fs::metadata(marks).is_ok_and(|about| about.len() == 1 && about.mode() & 0o777 == 0o666);
        let targets = [
            ("tcp", self.tcp.accept().is_ok()),
            ("udp", self.udp.recv(&mut [0]).is_ok()),
            ("socket", self.unix.accept().is_ok()),
            ("new.txt", self.sandbox.path("open/new.txt").exists()),
            ("marks.txt", !is_intact),
        ];
        targets.into_iter().filter_map(|(name, touched)| touched.then_some(name)).collect()
    }
}

fn link_tree(from: &Path, to: &Path) {
    if !from.is_dir() {
        fs::create_dir_all(to.parent().unwrap()).unwrap();
        fs::hard_link(from.canonicalize().unwrap(), to).or_else(|_| fs::copy(from, to).map(drop)).unwrap();
    } else if !from.ends_with("rustlib/src") {
        for entry in fs::read_dir(from).unwrap().flatten() {
            link_tree(&entry.path(), &to.join(entry.file_name()));
        }
    }
}
