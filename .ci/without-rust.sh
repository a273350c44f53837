#!/usr/bin/env bash
# Usage: .ci/without-rust.sh WHEEL
# Installs the wheel into an empty environment, and does a student's main job in C with no Rust on the PATH.
set -euo pipefail
wheel=$(realpath "$1")
repository=$(realpath "$(dirname "$0")/..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

python3 -m venv --without-pip environment
python3 -m pip --python environment/bin/python install --quiet --no-index "$wheel"
# The cache is empty but for NVIDIA's compilers, which are downloads.
mkdir cache
for compiler in "${PARLAB_CACHE:-$HOME/.cache/parlab}"/{nvrtc,nvcc}; do
    cp -al "$compiler" cache 2>/dev/null || cp -a "$compiler" cache
done
mkdir tools
for tool in /usr/bin/*; do
    [[ ${tool##*/} =~ ^(rust|cargo) ]] || echo "$tool"
done | xargs -d '\n' ln -s -t tools
unset RUSTC PARLAB
export PATH=$work/environment/bin:$work/tools PARLAB_CACHE=$work/cache PARLAB_OFFLINE=1 CUDA_VISIBLE_DEVICES=

# Fails unless the command ends with the given code, and prints the given words.
expect() {
    local code=0
    "${@:3}" >said 2>&1 || code=$?
    if ((code != $1)) || ! grep -qF -- "$2" said; then
        cat said
        echo "\`${*:3}\` should end with $1 and say: $2" >&2
        exit 1
    fi
}

parlab init . sobel reduce --lang c >/dev/null
cp -r "$repository"/tests/desk/c/* sobel
cp "$repository/labs/reduce/solution/openmp-01-plain/cpu.c" reduce
expect 0 passed parlab check sobel --case primes
# This lab's answers come from its baseline, which is in Rust.
expect 0 passed parlab check reduce --track cpu
expect 0 'Points for speed' parlab grade sobel --track cpu
expect 0 'sobel/inc/pixel.h' parlab submit sobel --track cpu --correctness-only
cat >greet.cu <<'END'
#include <cstdio>
__global__ void greet() { printf("from thread %d\n", threadIdx.x); }
int main() { greet<<<1, 2>>>(); return cudaDeviceSynchronize(); }
END
expect 0 'from thread 1' parlab cuda exec greet.cu
expect 3 'install Rust' parlab check sobel --dir "$repository/tests/desk/rust" --track cpu
echo "With no Rust, the wheel has done the main job in C in $SECONDS s."
