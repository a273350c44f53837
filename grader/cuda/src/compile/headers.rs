//! The headers that students habitually include. They are the kit's own, so a kernel compiles to the same
//! code with or without a toolkit.

/// Included before every source, as nvcc includes `cuda_runtime.h`.
pub(super) const PRELUDE: &str = "parlab_prelude.h";
/// Included before that under clang: what NVRTC has built in.
pub(super) const CLANG_PRELUDE: &str = "parlab_clang.h";

macro_rules! files {
    ($($name:literal),* $(,)?) => { [$(($name, include_str!(concat!("../../include/", $name)))),*] };
}

/// Headers whose contents the prelude already has.
const COVERED: &str = "assert.h cassert cfloat climits cmath cstddef cstdint cstdio cstdlib cstring cuda.h \
    cuda_runtime.h cuda_runtime_api.h device_atomic_functions.h device_functions.h device_launch_parameters.h \
    float.h inttypes.h limits.h math.h math_functions.h stdbool.h stddef.h stdint.h stdio.h \
    stdlib.h string.h vector_functions.h vector_types.h";
/// Headers that give `std` more than the prelude does.
const STANDARD: &str = "algorithm array limits numeric type_traits utility";
/// Headers of host code. Many files include them and use nothing, and so need no second compiler.
const OF_THE_HOST: &str = "chrono ctime cuda_profiler_api.h fstream iomanip iostream memory omp.h random sstream \
    string sys/time.h time.h unistd.h vector";

/// Every header that a source can include, as (name, text).
pub(super) fn all() -> impl Iterator<Item = (&'static str, &'static str)> {
    let written = files!["parlab_prelude.h", "parlab_std.h"];
    let groups = [(COVERED, "\n"), (STANDARD, "#include <parlab_std.h>\n"), (OF_THE_HOST, "\n")];
    let grouped =
        groups.into_iter().flat_map(|(names, text)| names.split_whitespace().map(move |name| (name, text)));
    written.into_iter().chain([REAL_HEADER]).chain(libraries()).chain(grouped)
}

fn libraries() -> impl Iterator<Item = (&'static str, &'static str)> {
    let forwarded = ["cooperative_groups/reduce.h", "cooperative_groups/scan.h"]
        .map(|name| (name, "#include <cooperative_groups.h>\n"));
    files!["cuda_fp16.h", "cooperative_groups.h", "math_constants.h", "parlab_promotions.h"]
        .into_iter()
        .chain(forwarded)
}

/// The headers that only clang needs.
pub(super) fn for_clang() -> [(&'static str, &'static str); 4] {
    files!["parlab_clang.h", "parlab_clang_math.h", "parlab_clang_intrinsics.h", "parlab_vectors.h"]
}

/// The header that defines `Real`, under any compiler.
pub const REAL_HEADER: (&str, &str) = files!["parlab_real.h"][0];

/// What clang needs for the device's half of a whole program, beside the system's own headers.
pub fn device_headers_for_clang() -> impl Iterator<Item = (&'static str, &'static str)> {
    for_clang().into_iter().chain(libraries()).chain(files!["parlab_clang_program.h"])
}
