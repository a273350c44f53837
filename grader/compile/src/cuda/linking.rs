//! From objects to a program, and all that `parlab nvcc` does.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use parlab_base::error::{Error, OrMachine, Result};
use parlab_base::{files, format, hash, parallel};
use parlab_cudart::{DeviceCode, library};

use super::builder::{BuildLog, ProgramBuilder, publish};
use super::messages;
use super::request::{Language, Phase, Request};

/// The libraries that parlab's runtime stands in for, or whose functions it names when they are called.
const REPLACED: [&str; 8] =
    ["-lcuda", "-lcublas", "-lcufft", "-lcurand", "-lcusparse", "-lcusolver", "-lculibos", "-lnvrtc"];
/// What this had is now all in headers.
const REMOVED: &str = "-lnvToolsExt";
const RUNTIME_FILE: &str = "libparlab-cudart.a";

impl ProgramBuilder<'_> {
    /// Does what nvcc would. Each file that it writes appears whole or not at all.
    pub fn carry_out(&self, request: &Request) -> Result<BuildLog> {
        if let Phase::Other(flag) = &request.phase {
            return self.leave_to_compiler(request, flag);
        }
        self.check(request)?;
        let folder = self.new_folder()?;
        let is_last_step = request.phase == Phase::Compile;
        let output_of = |source: &Path| {
            request
                .output
                .clone()
                .unwrap_or_else(|| Path::new(source.file_name().unwrap_or_default()).with_extension("o"))
        };
        let inputs: Vec<_> = request.inputs.iter().enumerate().collect();
        let compiled = parallel::in_parallel(&inputs, |&(index, input)| {
            if request.language_of(input).is_none() {
                return Ok((input.clone(), BuildLog::SILENT));
            }
            let object =
                folder.join(format!("{index}-{}.o", input.file_stem().unwrap_or_default().display()));
            let log = self.compile(request, input, &object, &dependency_flags(request, &output_of(input)))?;
            if log.succeeded && is_last_step {
                install(&object, &output_of(input))?;
            }
            Ok((object, log))
        });
        let (objects, logs): (Vec<_>, Vec<_>) = compiled.into_iter().collect::<Result<_>>()?;
        let mut log = logs.into_iter().fold(BuildLog::SILENT, BuildLog::and);
        if log.succeeded && !is_last_step {
            let made = folder.join("made");
            let (last, usual_name) = match request.phase {
                Phase::Archive => (self.archive(&objects, &made)?, "a.a"),
                Phase::DeviceLink => (self.link_device_code(request, &objects, &made)?, "a_dlink.o"),
                _ => (self.link(request, &objects, &made)?, "a.out"),
            };
            log = log.and(last);
            if log.succeeded {
                install(&made, request.output.as_deref().unwrap_or(usual_name.as_ref()))?;
            }
        }
        Ok(log.finished())
    }

    pub(super) fn check(&self, request: &Request) -> Result<()> {
        if request.inputs.is_empty() {
            return Err(Error::usage("no file is named; name a source, as in `parlab nvcc add.cu -o add`"));
        }
        request.inputs.iter().try_for_each(|input| files::open(input).map(drop))?;
        let Some(output) = &request.output else { return Ok(()) };
        if Request::is_source(output) || request.inputs.iter().any(|input| files::is_same(input, output)) {
            return Err(Error::in_file(output, "`-o` would replace a source or an input; name another file"));
        }
        if request.phase == Phase::Compile && request.inputs.len() > 1 {
            return Err(Error::usage(
                "with `-c`, `-o` names the object of one source; compile each by itself",
            ));
        }
        Ok(())
    }

    fn leave_to_compiler(&self, request: &Request, flag: &str) -> Result<BuildLog> {
        let is_version = matches!(flag, "-V" | "--version");
        if !self.is_nvcc() && !is_version && !matches!(flag, "-E" | "-M" | "-MM") {
            return Err(Error::usage(format!(
                "`{flag}` needs nvcc, and this machine builds with {}",
                self.compiler
            )));
        }
        let mut command = Command::new(self.compiler.path());
        if let Some(first) = request.inputs.first() {
            self.check(request)?;
            command = self.compiler_for(request, request.language_of(first).unwrap_or(Language::Cuda));
            command.args(&request.inputs).args(&request.dependencies);
            command.args(request.output.iter().flat_map(|output| [Path::new("-o"), output]));
            match (self.is_nvcc(), self.card()) {
                (true, None) => {
                    command.arg(format!("-arch=sm_{}", DeviceCode::ARCHITECTURE)).args(&request.card)
                }
                (true, Some(_)) => &mut command,
                (false, _) => command.arg("--cuda-host-only"),
            };
        }
        let status = command
            .arg(if is_version { "--version" } else { flag })
            .status()
            .or_machine("start the compiler")?;
        Ok(BuildLog { succeeded: status.success(), text: String::new() })
    }

    fn archive(&self, objects: &[PathBuf], archive: &Path) -> Result<BuildLog> {
        let mut command = Command::new("ar");
        command.arg("rcs").arg(archive).args(objects);
        self.run(command)
    }

    /// The simulator links device code when it loads it, so for it this object is empty.
    fn link_device_code(&self, request: &Request, objects: &[PathBuf], object: &Path) -> Result<BuildLog> {
        let mut command = self.host_compiler(request);
        if self.card().is_some() {
            command = self.nvcc_as_linker(request, objects);
            command.arg("-dlink");
        } else {
            command.args(["-c", "-x", "c", "/dev/null"]);
        }
        command.arg("-o").arg(object);
        self.run(command)
    }

    fn nvcc_as_linker(&self, request: &Request, objects: &[PathBuf]) -> Command {
        let mut command = Command::new(self.compiler.path());
        self.add_host_flags(&mut command, request);
        command.args(objects).args(request.linker.iter().filter(|flag| *flag != REMOVED));
        // NVIDIA's Python packages have `lib` where nvcc looks for `lib64`.
        command.arg("-L").arg(self.compiler.root().join("lib"));
        command
    }

    pub(super) fn link(&self, request: &Request, objects: &[PathBuf], program: &Path) -> Result<BuildLog> {
        if self.card().is_some() {
            let mut command = self.nvcc_as_linker(request, objects);
            command.args(request.shared.then_some("-shared")).arg("-o").arg(program);
            return self.run(command);
        }
        let runtime = self.runtime()?;
        let attempt = |stand_ins: Option<&Path>| {
            let is_kept =
                |flag: &&String| *flag != REMOVED && !REPLACED.iter().any(|name| flag.starts_with(name));
            let mut command = self.host_compiler(request);
            command.args(&request.host).args(objects).args(request.linker.iter().filter(is_kept));
            // A second time, since nvcc lets archives stand in any order.
            command.args(
                objects.iter().filter(|object| object.extension().is_some_and(|extension| extension == "a")),
            );
            command
                .args(stand_ins)
                .arg(&runtime)
                .args(request.shared.then_some("-shared"))
                .args(["-fPIC", "-pthread", "-ldl"]);
            command
                .args(self.is_nvcc().then_some(["-lstdc++", "-lm"]).into_iter().flatten())
                .arg("-o")
                .arg(program);
            self.run(command)
        };
        let log = attempt(None)?;
        let missing = messages::missing_functions(&log.text);
        if missing.is_empty() {
            return Ok(log);
        }
        // The program may never call them.
        let (stand_ins, lacks) = (self.new_folder()?.join("stand-ins.cpp"), library::LACKS_FUNCTION);
        let definitions: String =
            missing.iter().map(|name| format!("int {name}() {{ return {lacks}(\"{name}\"); }}\n")).collect();
        files::write(&stand_ins, format!("extern \"C\" {{\nint {lacks}(const char*);\n{definitions}}}\n"))?;
        let names: Vec<_> = missing.iter().map(|name| name.trim_end_matches("_v2")).collect();
        let text = format!(
            "warning: the simulator does not have {}; such a call stops the program\n",
            format::listed(&names)
        );
        Ok(BuildLog { text, succeeded: true }.and(attempt(Some(&stand_ins))?))
    }

    /// parlab's runtime library, which is built on first need.
    pub(super) fn runtime(&self) -> Result<PathBuf> {
        if let Some(runtime) = self.brought_runtime() {
            return Ok(runtime.to_owned());
        }
        let sources = library::files(&std::env::current_exe().or_machine("find parlab itself")?);
        let identity = format!("{:?}", (&self.compiler, &self.headers));
        let texts: Vec<_> =
            sources.iter().map(|(_, text)| text.as_str()).chain([identity.as_str()]).collect();
        let folder = self.programs.join(format!("cudart-{}", hash::key(&texts)));
        if !folder.join(RUNTIME_FILE).is_file() {
            let _ = fs::remove_dir_all(&folder);
            publish(&folder, |draft| {
                let work = self.new_folder()?;
                sources.iter().try_for_each(|(name, text)| files::write(&work.join(name), text))?;
                let plain =
                    Request { host: ["-fPIC", "-g0", "-w"].map(String::from).into(), ..Request::default() };
                let log =
                    self.compile(&plain, &work.join(library::MAIN_FILE), &work.join("cudart.o"), &[])?;
                let log = if log.succeeded {
                    self.archive(&[work.join("cudart.o")], &draft.join(RUNTIME_FILE))?
                } else {
                    log
                };
                match log.succeeded {
                    true => Ok(true),
                    false => Err(Error::machine(format!(
                        "{} cannot build parlab's CUDA runtime:\n{}",
                        self.compiler, log.text
                    ))),
                }
            })?;
        }
        Ok(folder.join(RUNTIME_FILE))
    }
}

impl BuildLog {
    /// With advice, if it failed.
    pub(super) fn finished(self) -> Self {
        if self.succeeded { self } else { Self { text: messages::with_hints(&self.text), ..self } }
    }
}

/// The object is made elsewhere, so the compiler must be told the names that it would have taken from `object`.
fn dependency_flags(request: &Request, object: &Path) -> Vec<String> {
    let mut flags = request.dependencies.clone();
    for (flag, value) in [("-MF", object.with_extension("d")), ("-MT", object.to_owned())] {
        if !flags.is_empty() && !flags.iter().any(|known| known == flag) {
            flags.extend([flag.to_owned(), value.to_string_lossy().into_owned()]);
        }
    }
    flags
}

fn install(made: &Path, output: &Path) -> Result<()> {
    files::write(output, fs::read(made).or_machine("read what the compiler made")?)?;
    let keep_mode = || {
        if output.is_file() { fs::set_permissions(output, fs::metadata(made)?.permissions()) } else { Ok(()) }
    };
    keep_mode().map_err(|error| Error::in_file(output, error))
}
