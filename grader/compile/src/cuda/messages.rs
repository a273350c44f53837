//! What the compilers and the linker say, and what to add to it.

/// Advice, each with the parts of a log that call for it.
const HINTS: [(&[&str], &str); 5] = [
    (
        &["cublas", "cufft", "cusparse", "cusolver", "cudnn", "nvrtc.h", "nvml.h", "npp.h", "nccl"],
        "cuBLAS, cuFFT and NVIDIA's other closed libraries need a card and a CUDA toolkit; the simulator cannot run them",
    ),
    (
        &["'thrust/", "'cub/", "'cuda/", "'curand", "'mma.h", "'cuda_bf16.h"],
        "clang builds without NVIDIA's headers; Thrust, CUB, libcu++ and cuRAND need nvcc, which runs on Linux",
    ),
    (
        &["texture is not a template", "no template named 'texture'"],
        "CUDA 12 removed texture references; use a texture object, made by cudaCreateTextureObject",
    ),
    (
        &["\"__shfl", "'__shfl", "\"__ballot\"", "'__ballot'"],
        "since Volta its name ends in `_sync`, and a mask comes first: `__shfl_down_sync(0xffffffff, x, 1)`",
    ),
    (
        &["reference to `main'", "\"_main\""],
        "no file has a `main`; `parlab cuda run` launches a kernel without one",
    ),
];
/// How the functions of CUDA's runtime, its driver and its closed libraries begin.
const CUDA_PREFIXES: [&str; 9] =
    ["cuda", "__cuda", "cu", "cublas", "cufft", "curand", "cusparse", "cusolver", "nvrtc"];

/// The log of a failed build, with any advice.
pub(super) fn with_hints(log: &str) -> String {
    let is_called_for = |parts: &[&str]| {
        let errors = log.lines().filter(|line| {
            line.contains("error") || line.contains("undefined") || line.contains("cannot find")
        });
        errors.into_iter().any(|line| parts.iter().any(|part| line.contains(part)))
    };
    let hints = HINTS.iter().filter(|(parts, _)| is_called_for(parts));
    hints.fold(log.trim_end().to_owned() + "\n", |log, (_, hint)| format!("{log}hint: {hint}\n"))
}

/// A log without what `ptxas -v` says.
pub(super) fn without_resources(log: &str) -> String {
    let is_kept = |line: &&str| !line.starts_with("ptxas info") && !line.contains(" bytes stack frame, ");
    log.lines().filter(is_kept).flat_map(|line| [line, "\n"]).collect()
}

/// Whether a file uses device code or data of another file, which takes separate compilation.
pub(super) fn wants_relocation(log: &str) -> bool {
    ["Unresolved extern function", "is treated as a static definition"]
        .iter()
        .any(|words| log.contains(words))
}

pub(super) fn lacks_curand(log: &str) -> bool {
    log.lines().any(|line| line.contains("error: curand") && line.contains("No such file"))
}

/// The functions of CUDA that a linker could not find.
pub(super) fn missing_functions(log: &str) -> Vec<&str> {
    let mut names: Vec<_> = log.lines().filter_map(undefined_symbol).collect();
    let is_cudas = |name: &&str| {
        let follows = |prefix: &&str| {
            name.strip_prefix(*prefix).is_some_and(|rest| rest.starts_with(char::is_uppercase))
        };
        CUDA_PREFIXES.iter().any(follows)
            && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
    };
    names.retain(is_cudas);
    names.sort_unstable();
    names.dedup();
    names
}

/// As GNU's linker, LLVM's and Apple's name it.
fn undefined_symbol(line: &str) -> Option<&str> {
    let of_gnu = || line.split_once("undefined reference to `")?.1.strip_suffix('\'');
    let of_apple = || line.split_once(", referenced from")?.0.trim().trim_matches('"').get(1..);
    of_gnu().or_else(|| Some(line.split_once("undefined symbol: ")?.1)).or_else(of_apple)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_cudas_own_functions_count_as_missing() {
        let log = "a.cu:3: undefined reference to `cudaIpcOpenMemHandle'\n\
                   a.cu:4: undefined reference to `cudaHelper(int)'\n\
                   a.cu:5: undefined reference to `cube'\n\
                   ld.lld: error: undefined symbol: cublasCreate_v2\n  \"_cuInit\", referenced from:\n";
        assert_eq!(missing_functions(log), ["cuInit", "cublasCreate_v2", "cudaIpcOpenMemHandle"]);
    }
}
