//! Past one node: ranks on several hosts, and Slurm with three. Each test makes its own hosts, with `.ci/hosts.sh`.

mod ranks;
mod slurm;

use std::process::Command;

use assert_cmd::assert::{Assert, OutputAssertExt};

use crate::support::{AssertExt, Sandbox, repository, skip};

/// A sandbox that every host sees. The hosts end when it does.
struct Cluster {
    sandbox: Sandbox,
    /// The host on which commands are typed.
    login: &'static str,
}

impl Cluster {
    fn start(sandbox: Sandbox, hosts: &[&'static str]) -> Option<Self> {
        if !rustix::process::geteuid().is_root()
            || ["mpirun", "nsenter", "ssh", "/usr/sbin/dropbear"]
                .iter()
                .any(|tool| sandbox.program(tool).arg("--version").output().is_err())
        {
            skip("test hosts need root, `nsenter`, `ssh`, Dropbear and Open MPI; see .ci/hosts.sh");
            return None;
        }
        let cluster = Self { sandbox, login: hosts[0] };
        cluster.script("hosts.sh", "start").args(hosts).assert().success();
        Some(cluster)
    }

    fn script(&self, name: &str, action: &str) -> Command {
        let mut command = self.sandbox.program("bash");
        command.arg(repository(&format!(".ci/{name}"))).arg(action).arg(self.sandbox.path("hosts"));
        command
    }

    /// A line for the shell of `host`, in which `parlab` is the binary.
    fn on(&self, host: &str, line: &str) -> Command {
        let mut command = self.script("hosts.sh", "on");
        command.args([
            host,
            "bash",
            "-c",
            &format!("PATH=$PATH:/usr/sbin; {}", line.replace("parlab ", "\"$PARLAB\" ")),
        ]);
        command.env("SLURM_CONF", self.sandbox.path("hosts/slurm.conf"));
        command
    }

    fn run(&self, line: &str) -> Assert {
        self.on(self.login, line).assert()
    }

    /// How many processes of a solution, or of MPI, run on `host`.
    fn ranks_on(&self, host: &str) -> usize {
        let names = self
            .on(host, "grep -L '^State:.Z' /proc/[0-9]*/status | xargs grep -h ^Name: 2>/dev/null")
            .assert()
            .stdout_text();
        names
            .lines()
            .filter(|line| ["solution", "orted", "mpirun"].iter().any(|name| line.ends_with(name)))
            .count()
    }

    fn hide_library(&self, host: &str, name: &str) {
        let line = format!(
            "mount --bind /dev/null $(realpath $(ldconfig -p | awk '/{name} / {{ print $NF; exit }}'))"
        );
        self.on(host, &line).assert().success();
    }

    fn cut_power(&self, host: &str) {
        self.script("hosts.sh", "stop").arg(host).assert().success();
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        let _ = self.script("hosts.sh", "stop").status();
    }
}
