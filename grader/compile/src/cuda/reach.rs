//! What a confined build needs of a CUDA compiler.

use std::path::{Path, PathBuf};

use parlab_cuda::ProgramCompiler;
use parlab_sandbox::Confinement;

/// The parts of a toolkit that compiling needs.
fn parts_of(root: &Path) -> Vec<PathBuf> {
    ["bin", "nvvm", "include", "targets"]
        .into_iter()
        .map(PathBuf::from)
        .filter(|part| root.join(part).exists())
        .collect()
}

/// The same compiler, where a sandbox's user can run it.
pub(super) fn lend(
    mut compiler: ProgramCompiler,
    confinement: Option<&Confinement>,
) -> Result<ProgramCompiler, String> {
    let root = compiler.root().to_owned();
    if let (Some(confinement), ProgramCompiler::Nvcc { program, .. }) = (confinement, &mut compiler) {
        let lent = confinement.lend(&root, &parts_of(&root));
        *program = lent
            .map_err(|error| format!("nvcc is out of a confined build's reach: {error}"))?
            .join("bin/nvcc");
    }
    Ok(compiler)
}

/// What it reads and runs.
pub(super) fn files(compiler: &ProgramCompiler) -> Vec<PathBuf> {
    let root = compiler.root();
    match compiler {
        ProgramCompiler::Nvcc { .. } => parts_of(root).iter().map(|part| root.join(part)).collect(),
        ProgramCompiler::Clang { program, .. } => {
            vec![root.join("lib"), root.join("include/c++"), program.clone()]
        }
    }
}
