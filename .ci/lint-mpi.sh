#!/usr/bin/env bash
# Lints the Rust that needs MPI, and so lies outside the workspace: the ranks' harness and the mpi labs.
# It uses the crates that parlab has built for solutions, so that MPI's bindings are generated only once.
set -euo pipefail
cd "$(dirname "$0")/.."
: "${PARLAB_CACHE:?set PARLAB_CACHE to the cache in which an mpi track has been run}"

crates=$(dirname "$(find "$PARLAB_CACHE/mpi" -name libraries.json -printf '%T@ %p\n' | sort -n | tail -1 | cut -d' ' -f2-)")
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
flags=(--edition=2024 --crate-type=lib --emit=metadata --out-dir="$scratch" -L "dependency=$crates")
for name in bytemuck fearless_simd mpi num_complex parlab_api rayon; do
    library=$(jq -er ".$name" "$crates/libraries.json")
    flags+=(--extern "$name=$library")
done
flags+=(-D warnings -D clippy::undocumented_unsafe_blocks)

# Each stub, rung and variant becomes a module for each precision, as it does in a solution's own build.
number=0
{
    echo '#![allow(dead_code, clippy::duplicate_mod)]'
    for file in labs/*/{stub,solution/*,variants/*}/mpi.rs reference/src/mpi/*/baseline.rs; do
        for real in f32 f64; do
            echo "mod file_$((number++))_$real { type Real = $real; #[path = \"$PWD/$file\"] mod solution; }"
        done
    done
} >"$scratch/labs.rs"

rustfmt --edition 2024 --check grader/mpi/lib.rs reference/src/mpi/*/baseline.rs
clippy-driver "${flags[@]}" -D missing_docs grader/mpi/lib.rs
clippy-driver "${flags[@]}" "$scratch/labs.rs"
