//! A compiler, the device that it builds for, and running it.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::OnceLock;
use std::time::Duration;

use parlab_base::error::{Error, OrMachine, Result};
use parlab_base::{files, hash, private};
use parlab_cuda::{ProgramCompiler, Target, ToolchainSearch};
use parlab_sandbox::Ended;

use super::headers;
use super::request::{Language, Request};
use crate::cache;
use crate::workshop::Workshop;

/// Far more than any course's program takes.
const TIME_LIMIT: Duration = Duration::from_secs(3600);

/// What a compiler or a linker said, and whether it succeeded.
#[derive(Clone, Debug)]
pub struct BuildLog {
    pub succeeded: bool,
    pub text: String,
}

impl BuildLog {
    pub(super) const SILENT: Self = Self { succeeded: true, text: String::new() };

    pub(super) fn and(self, next: Self) -> Self {
        Self { succeeded: self.succeeded && next.succeeded, text: self.text + &next.text }
    }
}

/// Builds whole programs. Its temporary files go when it is dropped.
pub struct ProgramBuilder<'a> {
    pub compiler: ProgramCompiler,
    pub(super) search: ToolchainSearch,
    /// The user's own part of the cache.
    pub(super) programs: PathBuf,
    pub(super) headers: PathBuf,
    site: Site<'a>,
}

/// Where the tools run.
enum Site<'a> {
    /// In the user's own folder, with their temporary files here.
    AtHome(private::TempDir),
    /// On a submission. The runtime's library has been brought along, and a tool that passes a limit leaves that here.
    Workshop { workshop: &'a Workshop, runtime: PathBuf, passed_limit: OnceLock<Ended> },
}

impl<'a> ProgramBuilder<'a> {
    pub(super) fn in_workshop(
        compiler: ProgramCompiler,
        workshop: &'a Workshop,
        runtime: PathBuf,
    ) -> Result<Self> {
        let (programs, headers) = (workshop.folder().to_owned(), workshop.folder().join("_include"));
        headers::write(&compiler, &headers).or_machine("write to the temporary folder")?;
        let site = Site::Workshop { workshop, runtime, passed_limit: OnceLock::new() };
        Ok(Self { compiler, search: ToolchainSearch::new(&programs), programs, headers, site })
    }

    /// The runtime's library, if it has been brought along. Nothing is then fetched or built for the cache.
    pub(super) fn brought_runtime(&self) -> Option<&Path> {
        if let Site::Workshop { runtime, .. } = &self.site { Some(runtime) } else { None }
    }

    pub(super) fn working_folder(&self) -> Result<PathBuf> {
        match &self.site {
            Site::AtHome(_) => std::env::current_dir().or_machine("find the current folder"),
            Site::Workshop { workshop, .. } => Ok(files::resolve(workshop.folder())),
        }
    }

    /// How a build has ended that has `succeeded` or not.
    pub(super) fn ending(&self, succeeded: bool) -> Ended {
        let limit = if let Site::Workshop { passed_limit, .. } = &self.site {
            passed_limit.get().copied()
        } else {
            None
        };
        limit.unwrap_or(Ended::Exited(ExitStatus::from_raw(i32::from(!succeeded) << 8)))
    }

    fn scratch(&self) -> &Path {
        match &self.site {
            Site::AtHome(scratch) => scratch.path(),
            Site::Workshop { workshop, .. } => workshop.folder(),
        }
    }

    /// It builds for the card of `search` with NVIDIA's runtime, and without one for the simulator with parlab's.
    pub fn new(compiler: ProgramCompiler, search: ToolchainSearch) -> Result<Self> {
        let programs = cache::programs(&search.cache)?;
        let texts: Vec<_> =
            headers::all(&compiler).into_iter().flat_map(|(name, text)| [name, text]).collect();
        let headers = search.cache.join("include").join(hash::key(&texts));
        let scratch = private::temporary_folder().or_machine("make a temporary folder")?;
        if !headers.is_dir() {
            publish(&headers, |draft| {
                headers::write(&compiler, draft).or_machine("write to the cache").map(|()| true)
            })?;
        }
        Ok(Self { compiler, search, programs, headers, site: Site::AtHome(scratch) })
    }

    pub(super) fn card(&self) -> Option<Target> {
        self.search.card.as_ref().map(|card| Target::for_capability(card.capability))
    }

    pub(super) fn is_nvcc(&self) -> bool {
        matches!(self.compiler, ProgramCompiler::Nvcc { .. })
    }

    pub(super) fn new_folder(&self) -> Result<PathBuf> {
        tempfile::tempdir_in(self.scratch())
            .map(tempfile::TempDir::keep)
            .or_machine("make a temporary folder")
    }

    /// The folders of headers that are not the user's.
    pub(super) fn library_folders(&self) -> Vec<PathBuf> {
        let of_compiler = ["include", "lib", "targets"].map(|folder| self.compiler.root().join(folder));
        of_compiler
            .into_iter()
            .chain([self.headers.clone(), ProgramCompiler::curand_headers(&self.search.cache)])
            .collect()
    }

    /// The compiler, with all that the request says about a source of `language`.
    pub(super) fn compiler_for(&self, request: &Request, language: Language) -> Command {
        let mut command = Command::new(self.compiler.path());
        let common =
            request.common.iter().filter(|flag| language != Language::C || !flag.starts_with("-std=c++"));
        if self.is_nvcc() {
            // nvcc splits a value at its commas, unless they are escaped.
            command
                .arg("-I")
                .arg(&self.headers)
                .args(common.map(|flag| flag.replace("\\,", ",").replace(',', "\\,")));
            command.arg("-I").arg(ProgramCompiler::curand_headers(&self.search.cache));
            command.args(["-x", ["cu", "c++", "c"][language as usize]]).args(&request.device);
            if !request.device.iter().any(|flag| flag.ends_with("extended-lambda")) {
                command.arg("--extended-lambda");
            }
            self.add_host_flags(&mut command, request);
        } else {
            command.arg("-isystem").arg(&self.headers).arg("-fno-color-diagnostics");
            // In clang's DWARF 5, addr2line takes the first header for the source itself.
            command.arg("-gdwarf-4");
            command.args((language != Language::C).then_some("-std=c++17")).args(common).args(&request.host);
            match language {
                Language::Cuda => {
                    command.args(parlab_cuda::CLANG_CUDA_FLAGS).args(["-include", "cuda_runtime.h"])
                }
                Language::Cpp => command.args(["-x", "c++"]),
                Language::C => command.args(["-x", "c"]),
            };
        }
        command
    }

    /// For nvcc.
    pub(super) fn add_host_flags(&self, command: &mut Command, request: &Request) {
        command.arg("-allow-unsupported-compiler");
        command.args(
            request.host_compiler.iter().flat_map(|compiler| [OsStr::new("-ccbin"), compiler.as_os_str()]),
        );
        // The first gives the lines of the host's mistakes.
        let host = ["-g1"].into_iter().chain(request.host.iter().map(String::as_str));
        command.args(host.flat_map(|flag| ["-Xcompiler".to_owned(), flag.replace(',', "\\,")]));
        if let Some(card) = self.card() {
            command.arg(format!("-arch=sm_{}", card.architecture)).args(&request.card);
            command.args(request.per_thread_stream.then_some("--default-stream=per-thread"));
        }
    }

    /// The host's C++ compiler, which also links.
    pub(super) fn host_compiler(&self, request: &Request) -> Command {
        if !self.is_nvcc() {
            let mut command = Command::new(self.compiler.path());
            command.arg("--driver-mode=g++");
            return command;
        }
        let named = request
            .host_compiler
            .as_ref()
            .map(|path| if path.is_dir() { path.join("g++") } else { path.clone() });
        Command::new(named.unwrap_or_else(|| "g++".into()))
    }

    pub(super) fn run(&self, mut command: Command) -> Result<BuildLog> {
        if let Site::Workshop { workshop, passed_limit, .. } = &self.site {
            let (ended, text) = workshop.run(command)?;
            if !matches!(ended, Ended::Exited(_)) {
                passed_limit.get_or_init(|| ended);
            }
            return Ok(BuildLog { succeeded: ended.is_success(), text });
        }
        command.env("TMPDIR", self.scratch()).env("LC_ALL", "C");
        let name =
            Path::new(command.get_program()).file_name().unwrap_or_default().to_string_lossy().into_owned();
        match parlab_sandbox::run_to_end(command, None, TIME_LIMIT, u64::MAX)? {
            (Ended::Exited(status), text) if status.code().is_some() => {
                Ok(BuildLog { succeeded: status.success(), text })
            }
            (Ended::TooMuchOutput, text) => Ok(BuildLog {
                succeeded: false,
                text: text.lines().take(200).flat_map(|line| [line, "\n"]).collect(),
            }),
            _ => Err(Error::machine(format!("{name} was stopped before it had finished"))),
        }
    }
}

/// Fills a folder beside `folder`, and gives it that name if `fill` returns true.
pub(super) fn publish(folder: &Path, fill: impl FnOnce(&Path) -> Result<bool>) -> Result<()> {
    let unwritable = "write to the cache; set PARLAB_CACHE to a folder that you can write";
    let parent = folder.parent().unwrap_or(folder);
    let beside = fs::create_dir_all(parent)
        .and_then(|()| private::temporary_folder_in(parent, ".tmp"))
        .or_machine(unwritable)?;
    let draft = beside.path().join("new");
    fs::create_dir(&draft).or_machine(unwritable)?;
    // Another process may have just made the same.
    if fill(&draft)?
        && let Err(error) = fs::rename(&draft, folder)
        && !folder.is_dir()
    {
        return Err(error).or_machine(unwritable);
    }
    Ok(())
}
