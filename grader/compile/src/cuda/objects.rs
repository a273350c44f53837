//! Compiling one source. For the simulator, the object holds the source's device code in both builds.

use std::fs;
use std::path::Path;
use std::process::Command;

use parlab_base::error::{Error, OrMachine, Result};
use parlab_base::{files, hash, terminal};
use parlab_cuda::{Compiled, ProgramCompiler};
use parlab_cudart::DeviceCode;

use super::builder::{BuildLog, ProgramBuilder};
use super::messages;
use super::request::{Language, Request};

const CODE_FILE: &str = "device-code";
/// `cuda_runtime.h` gives `__managed__` this alignment under clang, which has no such variables.
const MANAGED_MARK: &str = ".global .align 4096 ";

impl ProgramBuilder<'_> {
    /// `dependencies` are the flags that make the compiler list the headers.
    pub(super) fn compile(
        &self,
        request: &Request,
        source: &Path,
        object: &Path,
        dependencies: &[String],
    ) -> Result<BuildLog> {
        let language = request.language_of(source).unwrap_or(Language::Cuda);
        let attempt = || {
            let mut command = self.compiler_for(request, language);
            command.arg("-c").args(dependencies).arg(source);
            match (language, self.card(), self.is_nvcc()) {
                (Language::Cuda, None, true) => self.with_nvcc(request, command, source, object),
                (Language::Cuda, None, false) => self.with_clang(request, command, source, object),
                _ => {
                    command
                        .args((request.relocatable && self.is_nvcc()).then_some("-rdc=true"))
                        .arg("-o")
                        .arg(object);
                    self.run(command)
                }
            }
        };
        let log = attempt()?;
        if !messages::lacks_curand(&log.text) || self.brought_runtime().is_some() {
            return Ok(log);
        }
        ProgramCompiler::fetch_curand(&self.search, &mut terminal::note)
            .map_err(|error| Error::machine(error.0))?;
        attempt()
    }

    fn side_by_side(&self, first: Command, second: Command) -> Result<(BuildLog, BuildLog)> {
        std::thread::scope(|scope| {
            let beside = scope.spawn(|| self.run(second));
            let first = self.run(first);
            Ok((first?, beside.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?))
        })
    }

    fn with_nvcc(
        &self,
        request: &Request,
        mut whole: Command,
        source: &Path,
        object: &Path,
    ) -> Result<BuildLog> {
        let folder = self.new_folder()?;
        let mut debug = self.compiler_for(request, Language::Cuda);
        let (virtual_architecture, real) =
            (DeviceCode::ARCHITECTURE, parlab_cuda::Simulated::info().capability);
        debug.args(["-ptx", "-G", &format!("-arch=compute_{virtual_architecture}")]).arg(source);
        debug.arg("-o").arg(folder.join("debug"));
        // The machine code is made only to learn each kernel's registers, and that it fits a card.
        whole.arg(format!("-gencode=arch=compute_{virtual_architecture},code=sm_{}{}", real.0, real.1));
        whole
            .args(["-lineinfo", "-Xptxas=-v", "--keep", "--keep-dir"])
            .arg(&folder)
            .arg("-o")
            .arg(folder.join("host.o"));
        // The object registers its code by a call of this name, which the glue below answers.
        let hook =
            format!("parlab_register_{}", hash::key(&[&format!("{:?}", (files::resolve(source), request))]));
        whole.arg(format!("-Xcompiler=-D__cudaRegisterFatBinary={hook}"));
        for command in [&mut whole, &mut debug] {
            command.args(request.relocatable.then_some("-rdc=true"));
        }
        let (log, debug_log) = self.side_by_side(whole, debug)?;
        let shown =
            if request.shows_resources { log.text.clone() } else { messages::without_resources(&log.text) };
        if !log.succeeded || !debug_log.succeeded {
            return Ok(if log.succeeded { debug_log } else { BuildLog { text: shown, ..log } });
        }
        let kept = |extension: &str| {
            let mut paths = fs::read_dir(&folder).into_iter().flatten().flatten().map(|entry| entry.path());
            read(
                &paths
                    .find(|path| path.extension().is_some_and(|found| found == extension))
                    .unwrap_or_default(),
            )
        };
        self.write_code(request, &folder, (kept("ptx")?, read(&folder.join("debug"))?), &log.text)?;
        let linked_hook = request.relocatable.then(|| kept("module_id")).transpose()?;
        files::write(&folder.join("glue.c"), glue(&hook, linked_hook.as_deref()))?;
        // A wrapper such as mpicxx would add its libraries.
        let mut join = self.host_compiler(&Request::default());
        join.args(["-r", "-nostdlib", "-fPIC", "-Xassembler", "-I", "-Xassembler"])
            .arg(&folder)
            .arg(folder.join("host.o"));
        join.args(["-x", "c"]).arg(folder.join("glue.c")).arg("-o").arg(object);
        Ok(BuildLog { text: shown, ..log }.and(self.run(join)?))
    }

    fn with_clang(
        &self,
        request: &Request,
        mut host: Command,
        source: &Path,
        object: &Path,
    ) -> Result<BuildLog> {
        let ProgramCompiler::Clang { version, .. } = self.compiler else { return Ok(BuildLog::SILENT) };
        let folder = self.new_folder()?;
        let fuses = !request.device.windows(2).any(|pair| pair == ["-fmad", "false"]);
        let device = |name: &str, is_debug| {
            let mut command =
                self.compiler_for(&Request { host: Vec::new(), ..request.clone() }, Language::Cuda);
            command
                .args(parlab_cuda::clang_device_flags(version, is_debug, fuses))
                .arg(source)
                .arg("-o")
                .arg(folder.join(name));
            command
        };
        let (log, debug_log) = self.side_by_side(device("optimised", false), device("debug", true))?;
        if !log.succeeded || !debug_log.succeeded {
            return Ok(if log.succeeded { debug_log } else { log });
        }
        self.write_code(
            request,
            &folder,
            (read(&folder.join("optimised"))?, read(&folder.join("debug"))?),
            "",
        )?;
        host.args(["--cuda-host-only", "-Xclang", "-fcuda-include-gpubinary", "-Xclang"]);
        host.arg(folder.join(CODE_FILE)).arg("-o").arg(object);
        self.run(host)
    }

    fn write_code(
        &self,
        request: &Request,
        folder: &Path,
        (ptx, debug_ptx): (String, String),
        log: &str,
    ) -> Result<()> {
        let managed =
            ptx.lines().filter(|_| !self.is_nvcc()).filter_map(|line| line.split_once(MANAGED_MARK));
        let mirrored =
            managed.filter_map(|(_, rest)| Some(rest.split([' ', '[', ';']).nth(1)?.to_owned())).collect();
        let Compiled { ptx, debug_ptx, kernels, .. } = Compiled::read(ptx, debug_ptx, log, &[]);
        let code = DeviceCode {
            ptx,
            debug_ptx,
            kernels,
            compiler: self.compiler.to_string(),
            relocatable: request.relocatable,
            per_thread_stream: request.per_thread_stream,
            mirrored,
            folder: self.working_folder()?,
            library_folders: self.library_folders(),
        };
        files::write(
            &folder.join(CODE_FILE),
            code.encode().or_machine("store the kernels; is each path valid Unicode?")?,
        )
    }
}

pub(super) fn read(path: &Path) -> Result<String> {
    let bytes = fs::read(path).or_machine("read what the compiler made")?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// C that registers [`CODE_FILE`] in place of nvcc's own binary. A relocatable object calls the function that the
/// device linker would have made for its `module`, and any other calls `hook`.
fn glue(hook: &str, module: Option<&str>) -> String {
    let function = match module {
        Some(module) => format!(
            "void __cudaRegisterLinkedBinary{}(void (*list)(void**)) {{ list(REGISTER); }}",
            module.trim()
        ),
        None => format!("void** {hook}(void) {{ return REGISTER; }}"),
    };
    format!(
        r#"__asm__(".pushsection .rodata\n.balign 8\ncode: .incbin \"{CODE_FILE}\"\n.popsection");
extern const char code[] __attribute__((visibility("hidden")));
static struct {{ int magic, version; const char* code; }} binary = {{0, 0, code}};
void** __cudaRegisterFatBinary(void*);
#define REGISTER __cudaRegisterFatBinary(&binary)
__attribute__((visibility("hidden"))) {function}
"#
    )
}
