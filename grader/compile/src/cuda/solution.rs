//! Builds a lab's `gpu.cu` against parlab's runtime. The program holds its kernels as PTX, and so suits any device.

use std::path::{Path, PathBuf};

use parlab_base::error::{Error, OrMachine, Result};
use parlab_base::terminal;
use parlab_cuda::{ProgramCompiler, ToolchainSearch};
use parlab_sandbox::{Confinement, Ended};

use super::builder::ProgramBuilder;
use super::request::Request;
use super::{headers, reach};
use crate::cache::PROGRAM;
use crate::workshop::Workshop;

const RUNTIME: &str = "_runtime.o";

#[derive(Debug)]
pub(crate) struct SolutionCompiler {
    /// Within a sandbox's reach.
    compiler: ProgramCompiler,
    /// Where the cache had the runtime's library. That changes with the compiler and with parlab's headers.
    runtime: PathBuf,
    /// The library itself, which the cache may drop while a large class is built.
    library: Vec<u8>,
}

impl SolutionCompiler {
    pub fn find(cache: &Path, offline: bool, confinement: Option<&Confinement>) -> Result<Self> {
        let mut search = ToolchainSearch::new(cache);
        search.offline |= offline;
        let compiler =
            ProgramCompiler::find(&search, &mut terminal::note).map_err(|error| Error::machine(error.0))?;
        let runtime = ProgramBuilder::new(compiler.clone(), search)?.runtime()?;
        let library = std::fs::read(&runtime).or_machine("read CUDA's runtime from the cache")?;
        Ok(Self { compiler: reach::lend(compiler, confinement).map_err(Error::machine)?, runtime, library })
    }

    pub fn identity(&self) -> String {
        self.runtime.display().to_string()
    }

    /// What it reads and runs.
    pub fn files(&self) -> Vec<PathBuf> {
        reach::files(&self.compiler)
    }

    /// Compiles `sources` with nvcc's `flags`, and links them with `others`. Returns what the tools said too.
    pub fn build(
        &self,
        workshop: &Workshop,
        flags: Vec<String>,
        sources: &[String],
        others: &[PathBuf],
    ) -> Result<(Ended, String)> {
        let request = Request::parse(&flags)
            .map_err(|error| Error::usage(format!("[flags] in lab.toml: {}", error.message)))?;
        workshop.add(RUNTIME, &self.library)?;
        let runtime = workshop.folder().join(RUNTIME);
        let builder = ProgramBuilder::in_workshop(self.compiler.clone(), workshop, runtime)?;
        let objects: Vec<_> =
            sources.iter().map(|source| workshop.folder().join(source).with_extension("o")).collect();
        let mut log = builder.compile(&request, sources[0].as_ref(), &objects[0], &[])?;
        for (source, object) in sources.iter().zip(&objects).skip(1) {
            log = log.and(builder.compile(&request, source.as_ref(), object, &[])?);
        }
        if log.succeeded {
            let mut objects = [&objects, others].concat();
            // Students take the time with `omp_get_wtime`.
            objects.extend(builder.is_nvcc().then(|| "-lgomp".into()));
            objects.extend(cfg!(target_os = "linux").then(|| "-Wl,--gc-sections".into()));
            log = log.and(builder.link(&request, &objects, PROGRAM.as_ref())?);
        }
        Ok((builder.ending(log.succeeded), log.text))
    }
}

/// Writes the headers with which clangd can read CUDA where no toolkit is installed.
pub(crate) fn write_headers_for_editors(folder: &Path) -> Result<()> {
    headers::write(&ProgramCompiler::Clang { program: PathBuf::new(), version: 0 }, folder)
        .or_machine("write CUDA's headers")
}
