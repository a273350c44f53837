//! Finds MPI's tools, and writes the commands that start ranks.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;

use parlab_base::error::{Error, Result};
use parlab_base::layer::Layer;
use parlab_base::os::{self, variable};
use parlab_sandbox::{Confinement, Ended};

use serde::{Deserialize, Serialize};

use super::network;

/// Names the launcher: a program such as `mpirun.mpich`, or `srun`.
const LAUNCHER_VARIABLE: &str = "PARLAB_MPI_LAUNCHER";
/// What a launcher inherits of an outer job, and would take for its own.
const JOB_VARIABLES: [&str; 7] = ["SLURM_", "PMI_", "PMIX_", "OMPI_COMM_", "PBS_", "LSB_", "PE_HOSTFILE"];
/// What Open MPI reads or runs, below the folder that it is installed in.
const INSTALLED: [&str; 11] = [
    "lib",
    "lib64",
    "share/openmpi",
    "share/pmix",
    "share/prte",
    "bin/prterun",
    "bin/orted",
    "bin/prted",
    "etc/openmpi-mca-params.conf",
    "etc/pmix-mca-params.conf",
    "etc/prte-mca-params.conf",
];
/// Bound to a core, a rank would leave rayon one thread.
pub(super) const OPEN_MPI_FLAGS: [&str; 4] = ["--allow-run-as-root", "--oversubscribe", "--bind-to", "none"];
const VERSION_TIME: Duration = Duration::from_secs(60);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Family {
    OpenMpi,
    /// The launcher of MPICH and its relatives.
    Hydra,
    Slurm,
    /// It is given only what the standard asks of `mpiexec`.
    Other,
}

/// Where one host has the ranks' program, their shared memory, and other files.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Folders {
    pub program: PathBuf,
    pub shared: PathBuf,
    pub scratch: PathBuf,
}

#[derive(Debug)]
pub struct Launcher {
    pub program: PathBuf,
    family: Family,
}

impl Launcher {
    /// The launcher that was named, or else the one beside the compiler wrapper. The error is why there is none.
    pub fn find(confinement: Option<&Confinement>) -> Result<&'static Self> {
        static CHOSEN: LazyLock<Result<Launcher>> = LazyLock::new(|| match variable(LAUNCHER_VARIABLE) {
            Some(name) => os::find_program(&name).map(Launcher::identify).ok_or_else(|| {
                Error::machine(format!("{LAUNCHER_VARIABLE} names {}, which is not here", name.display()))
            }),
            None => Launcher::usual(),
        });
        let layers = confinement.map_or(&[][..], Confinement::layers);
        let is_walled_in = layers.contains(&Layer::Landlock) || layers.contains(&Layer::Seccomp);
        match CHOSEN.as_ref().map_err(Error::clone)? {
            Self { family: Family::Slurm, .. } if !layers.is_empty() => Err(Error::machine(format!(
                "ranks that `srun` starts cannot be confined; put `mpirun` on the PATH, and unset {LAUNCHER_VARIABLE}"
            ))),
            Self { family, .. } if *family != Family::OpenMpi && is_walled_in => Err(Error::machine(
                "only Open MPI starts under Landlock and seccomp; install it, or see \"Confinement\" in docs/mpi.md",
            )),
            // Its ranks are started by the cluster's daemons, which must reach it.
            launcher if launcher.holds_an_allocation() => Ok(launcher),
            launcher => network::check(confinement).map(|()| launcher),
        }
    }

    fn usual() -> Result<Self> {
        let beside = |name: &str| {
            let compiler = os::mpi_compiler().ok()?;
            let own = compiler.file_name()?.to_str().filter(|own| own.contains("mpicc"))?;
            os::find_program(compiler.with_file_name(own.replace("mpicc", name)))
        };
        let names = ["mpirun", "mpiexec"];
        let in_a_job =
            || variable("SLURM_JOB_ID").and(os::mpi_compiler().ok()).and_then(|_| os::find_program("srun"));
        let found =
            names.into_iter().find_map(beside).or_else(|| names.into_iter().find_map(os::find_program));
        found
            .or_else(in_a_job)
            .map(Self::identify)
            .ok_or_else(|| Error::machine(format!("MPI is not here; {}", os::HOW_TO_INSTALL_MPI)))
    }

    /// One that is known to be Open MPI's.
    pub(super) fn open_mpi(program: PathBuf) -> Self {
        Self { program, family: Family::OpenMpi }
    }

    fn identify(program: PathBuf) -> Self {
        let mut command = Command::new(&program);
        command.arg("--version");
        let version = match parlab_sandbox::run_to_end(command, None, VERSION_TIME, u64::MAX) {
            Ok((Ended::Exited(_), printed)) => printed,
            _ => String::new(),
        };
        let has = |words: &[&str]| words.iter().any(|word| version.contains(word));
        let family = if program.ends_with("srun") {
            Family::Slurm
        } else if has(&["Open MPI", "OpenRTE"]) {
            Family::OpenMpi
        } else if has(&["HYDRA", "Intel(R) MPI"]) {
            Family::Hydra
        } else {
            Family::Other
        };
        Self { program, family }
    }

    /// What a confined launcher and its ranks must be able to read and run, beside the system's libraries.
    pub fn installation(&self) -> Vec<PathBuf> {
        let real = self.program.canonicalize().unwrap_or_else(|_| self.program.clone());
        let prefix = real.ancestors().nth(2).unwrap_or(Path::new("/usr"));
        let settings = ["/etc/openmpi", "/etc/hosts", "/etc/nsswitch.conf"].map(PathBuf::from);
        INSTALLED.iter().map(|part| prefix.join(part)).chain(settings).chain([real.clone()]).collect()
    }

    pub fn is_open_mpi(&self) -> bool {
        self.family == Family::OpenMpi
    }

    /// Whether it must end by itself, to give its allocation back.
    pub fn holds_an_allocation(&self) -> bool {
        self.family == Family::Slurm
    }

    /// `program`, with the settings that MPI's processes on any host get.
    pub(super) fn prepared(program: &Path, folders: &Folders) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&folders.scratch).env("TMPDIR", &folders.scratch).envs(SETTINGS);
        // Open MPI 5 takes this as another name for its own setting, as it does `vader` for `sm`.
        command.env("OMPI_MCA_btl_vader_backing_directory", &folders.shared);
        command
    }

    /// The same, so that it knows nothing of any job that the grader is in.
    pub(super) fn outside_any_job(program: &Path, folders: &Folders) -> Command {
        let mut command = Self::prepared(program, folders);
        let is_of_a_job =
            |name: &OsString| JOB_VARIABLES.iter().any(|job| name.to_string_lossy().starts_with(job));
        std::env::vars_os()
            .map(|(name, _)| name)
            .filter(is_of_a_job)
            .for_each(|name| _ = command.env_remove(name));
        command
    }

    /// Starts `ranks` copies of the program, on this machine and no other.
    pub fn command(&self, ranks: usize, folders: &Folders) -> Command {
        let mut command = Self::outside_any_job(&self.program, folders);
        if self.holds_an_allocation() {
            // Below a shell, it is not killed with the grader: it sees its ranks end, and frees their cores.
            command = Self::prepared(Path::new("/bin/sh"), folders);
            command.args(["-c", "\"$@\"; exit", "sh"]).arg(&self.program);
        }
        match self.family {
            Family::OpenMpi => command.args(OPEN_MPI_FLAGS),
            Family::Hydra => {
                command.args(["-launcher", "fork", "-hosts", "127.0.0.1", "-localhost", "127.0.0.1"])
            }
            Family::Slurm => {
                let node = variable("SLURMD_NODENAME")
                    .unwrap_or_else(|| os::host_name().split('.').next().unwrap_or_default().into());
                command.args(["--nodes=1", "--overcommit", "--overlap", "--cpu-bind=none", "--quiet"]);
                command
                    .args(variable("SLURM_MPI_TYPE").is_none().then_some("--mpi=pmix"))
                    .arg("--nodelist")
                    .arg(node)
            }
            Family::Other => &mut command,
        };
        command
            .arg("-n")
            .arg(ranks.to_string())
            .args([&folders.program, &folders.shared])
            .arg(ranks.to_string());
        command.env("OMPI_MCA_mpi_yield_when_idle", if ranks > os::cores() { "1" } else { "0" });
        command
    }
}

/// Each library ignores the others' settings.
const SETTINGS: [(&str, &str); 18] = [
    // Shared memory alone, with no search for network cards or graphics cards.
    ("OMPI_MCA_pml", "ob1"),
    ("OMPI_MCA_btl", "self,vader"),
    ("OMPI_MCA_osc", "^ucx,rdma"),
    ("OMPI_MCA_oob_tcp_if_include", "lo,lo0"),
    ("OMPI_MCA_accelerator", "null"),
    ("OMPI_MCA_if_base_do_not_resolve", "1"),
    ("OMPI_MCA_mpi_warn_on_fork", "0"),
    ("OMPI_MCA_plm", "isolated"),
    ("UCX_TLS", "self,posix"),
    ("FI_PROVIDER", "shm"),
    ("HWLOC_PLUGINS_PATH", "/dev/null"),
    ("HWLOC_COMPONENTS", "-linuxio,-pci,-gl,-opencl"),
    ("PMIX_MCA_gds", "hash"),
    // No rank reads another's memory: containers forbid it, and a sender should pay for each copy, as on a network.
    ("OMPI_MCA_btl_vader_single_copy_mechanism", "none"),
    ("OMPI_MCA_smsc", "^cma,knem,xpmem,accelerator"),
    // Signals are the grader's to send and to explain.
    ("OMPI_MCA_opal_signal", ""),
    ("UCX_HANDLE_ERRORS", "none"),
    ("OMPI_MCA_ess_base_forward_signals", "none"),
];
