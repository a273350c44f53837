//! The kit's headers for whole programs.

use std::io;
use std::path::Path;

use parlab_cuda::ProgramCompiler;

macro_rules! file {
    ($name:literal) => {
        ($name, include_str!(concat!("../../include/", $name)))
    };
}

const RUNTIME: &str = "#include <cuda_runtime.h>\n";
/// Under clang, what these would declare is in `cuda_runtime.h`.
const COVERED: &str = "cuda.h cuda_profiler_api.h device_atomic_functions.h device_functions.h device_launch_parameters.h \
                       driver_types.h vector_functions.h vector_types.h";

/// The headers that stand before the compiler's own, as (name, text).
pub(super) fn all(compiler: &ProgramCompiler) -> Vec<(&'static str, &'static str)> {
    let mut headers =
        vec![file!("parlab_removed.h"), file!("parlab_kernel_file.h"), parlab_cuda::REAL_HEADER];
    match compiler {
        ProgramCompiler::Nvcc { .. } => headers.extend([
            ("cuda_runtime.h", "#include_next <cuda_runtime.h>\n#include <parlab_removed.h>\n"),
            ("nvToolsExt.h", "#include <nvtx3/nvToolsExt.h>\n"),
        ]),
        ProgramCompiler::Clang { .. } => {
            headers.extend([
                file!("cuda_runtime.h"),
                file!("cuda_runtime_api.h"),
                file!("parlab_runtime_types.h"),
                file!("parlab_textures.h"),
            ]);
            headers.extend(COVERED.split_whitespace().map(|name| (name, RUNTIME)));
            headers.extend(parlab_cuda::device_headers_for_clang());
        }
    }
    headers
}

pub(super) fn write(compiler: &ProgramCompiler, folder: &Path) -> io::Result<()> {
    all(compiler).into_iter().try_for_each(|(name, text)| {
        let path = folder.join(name);
        std::fs::create_dir_all(path.parent().unwrap_or(folder))?;
        std::fs::write(path, text)
    })
}
