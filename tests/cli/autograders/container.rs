//! A platform's container: a root folder, users and processes of its own, and no network. The system's programs and
//! Rust are this machine's.

use std::fs;
use std::path::Path;
use std::process::Command;

use assert_cmd::assert::{Assert, OutputAssertExt};

use crate::support::{AssertExt, Sandbox, skip};

const NAMESPACES: [&str; 4] = ["--mount", "--net", "--pid", "--kill-child"];

/// Lays out `root`, with the cache that `setup.sh` would have fetched. Users get numbers that nobody else here has.
const CREATE: &str = r#"
    umask 022
    mkdir -p root/{etc,home,tmp,dev,proc,sys,usr,opt/parlab/{rustup,cargo,private/cache/crates}}
    chmod 1777 root/tmp
    for folder in bin sbin lib lib64; do
        if [ -L /$folder ]; then cp -P /$folder root/; else mkdir root/$folder; fi
    done
    cp -a /etc/alternatives /etc/ld.so.cache root/etc/
    echo 'root:x:0:0::/root:/bin/sh' >root/etc/passwd
    echo 'root:x:0:' >root/etc/group
    printf 'UID_MIN 54400\nGID_MIN 54400\n' >root/etc/login.defs
    cache=$PWD/root/opt/parlab/private/cache
    cd "$PARLAB_CACHE"
    if [ -d nvrtc ]; then cp -a nvrtc "$cache"; fi
    for record in crates/*/checksums.json; do
        cp -a --parents "${record%/*}"/{*.json,target/release/deps} "$cache"
    done
"#;

/// Runs the script `$2` inside, with the toolchain `$1` where rustup's programs would be.
const ENTER: &str = r#"
    for folder in usr bin sbin lib lib64; do
        if [ -d /$folder ] && [ ! -L /$folder ]; then mount --bind -o ro /$folder root/$folder; fi
    done
    mount --bind -o ro "$1" root/opt/parlab/cargo
    mount --rbind /dev root/dev
    mount --rbind /sys root/sys
    mount -t proc proc root/proc
    umask 022
    PATH=/usr/sbin:/sbin:$PATH exec chroot root env -i PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin bash -ec "$2"
"#;

pub struct Container {
    /// Its folder `root` is the container's `/`.
    pub sandbox: Sandbox,
    toolchain: String,
}

impl Container {
    pub fn new(sandbox: Sandbox) -> Option<Self> {
        let tried = Command::new("unshare").args(NAMESPACES).arg("true").output();
        if !rustix::process::geteuid().is_root() || !tried.is_ok_and(|tried| tried.status.success()) {
            skip("a platform's users and layout take root, and namespaces");
            return None;
        }
        sandbox.run("setup").code(0);
        sandbox.program("bash").args(["-ec", CREATE]).assert().code(0);
        let toolchain = Command::new("rustc").arg("--print=sysroot").assert().stdout_text().trim().to_owned();
        Some(Self { sandbox, toolchain })
    }

    /// A script of root's. Whatever it starts ends with it.
    pub fn command(&self, script: &str) -> Command {
        let mut command = self.sandbox.program("unshare");
        command.args(NAMESPACES).args(["bash", "-ec", ENTER, "enter", &self.toolchain, script]);
        command
    }

    pub fn run(&self, script: &str) -> Assert {
        self.command(script).assert()
    }

    /// Does what the last steps of the Dockerfile in the folder `image` do.
    pub fn build_image(&self, image: &str) {
        let dockerfile = self.sandbox.read(&format!("{image}/Dockerfile"));
        let last_stage = dockerfile.rsplit("FROM ").next().unwrap();
        assert!(last_stage.starts_with("ubuntu:24.04\n") && last_stage.contains("\nCOPY . /tmp/parlab\n"));
        fs::rename(self.sandbox.path(image), self.sandbox.path("root/tmp/parlab")).unwrap();
        for step in last_stage.lines().filter_map(|line| line.strip_prefix("RUN ")) {
            self.run(step).code(0);
        }
    }

    /// Makes `files` all that the container's `folder` holds.
    pub fn hand_in(&self, folder: &str, files: &[(&str, &[u8])]) {
        let folder = Path::new("root").join(folder);
        let _ = fs::remove_dir_all(self.sandbox.path("").join(&folder));
        for (name, bytes) in files {
            self.sandbox.write(folder.join(name).to_str().unwrap(), bytes);
        }
    }
}
