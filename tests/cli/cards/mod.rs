//! `parlab doctor` and shared cards, on machines that are faked in a folder with a stand-in driver.
#![cfg(target_os = "linux")]

mod clock;
mod cluster;
mod doctor;
mod libcuda;
mod pinned;
mod sharing;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use assert_cmd::assert::{Assert, OutputAssertExt};

use crate::support::{Sandbox, repository};

/// The stand-in, and NVRTC in the cache, since the doctor fetches nothing.
static LIBRARY: LazyLock<PathBuf> = LazyLock::new(|| {
    Sandbox::new().run("setup --cuda-only").code(0);
    let library = Path::new(env!("CARGO_TARGET_TMPDIR")).join("libcuda-stand-in.so");
    let mut rustc = Command::new("rustc");
    rustc.args(["--edition=2024", "--crate-type=cdylib", "-Cstrip=symbols", "-o"]).arg(&library);
    rustc.arg(repository("tests/cli/cards/libcuda.rs")).assert().code(0);
    library
});

/// A machine whose `/` is the folder `root`, and whose driver is in `driver`.
struct Node(Sandbox);

impl Node {
    /// With the driver running and one card on the bus. `plan` tells the stand-in how to behave.
    fn new(sandbox: Sandbox, plan: &str) -> Self {
        sandbox.write("driver/libcuda.so", fs::read(&*LIBRARY).unwrap()).write("driver/libcuda.plan", plan);
        for file in ["proc/driver/nvidia/version", "dev/nvidiactl", "dev/nvidia-uvm", "dev/nvidia0"] {
            sandbox.write(&format!("root/{file}"), "");
        }
        // A confined process has a user of its own.
        fs::set_permissions(sandbox.path(""), fs::Permissions::from_mode(0o755)).unwrap();
        let node = Self(sandbox);
        node.plug_in("01", "0x10de", "0x030200");
        node
    }

    fn plug_in(&self, slot: &str, vendor: &str, class: &str) {
        let folder = format!("root/sys/bus/pci/devices/{slot}");
        self.0.write(&format!("{folder}/vendor"), vendor).write(&format!("{folder}/class"), class);
    }

    fn remove(&self, path: &str) -> &Self {
        fs::remove_file(self.0.path(path)).or_else(|_| fs::remove_dir_all(self.0.path(path))).unwrap();
        self
    }

    /// Puts a shell script into the folder `bin`.
    fn install(&self, name: &str, script: &str) -> &Self {
        self.0.script(&format!("bin/{name}"), script);
        self
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = self.0.command(arguments);
        self.configure(&mut command);
        command
    }

    fn configure<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command.env("LD_LIBRARY_PATH", self.0.path("driver")).env("PARLAB_SYSTEM_ROOT", self.0.path("root"));
        command.env("PARLAB_LOCKS", self.0.path("")).env_remove("CUDA_VISIBLE_DEVICES").env_remove("RUSTC")
    }

    /// A command that finds no programs but those in `bin`.
    fn bare_command(&self, arguments: &str) -> Command {
        let mut command = self.command(arguments);
        command.env("PATH", self.0.path("bin"));
        command
    }

    fn run(&self, arguments: &str) -> Assert {
        self.command(arguments).assert()
    }

    /// The card of each context so far, as digits.
    fn contexts(&self) -> String {
        fs::read_to_string(self.0.path("driver/libcuda.log")).unwrap_or_default()
    }

    /// Holds a card as another run would.
    fn lock(&self, card: u32) -> fs::File {
        let file = fs::File::create(self.0.path(&format!("parlab-{}.lock", uuid(card)))).unwrap();
        file.lock().unwrap();
        file
    }
}

fn uuid(card: u32) -> String {
    format!("GPU-00000000-0000-0000-0000-{card:012}")
}
