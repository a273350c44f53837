#!/usr/bin/env bash
# Installs the committed tree both ways, removes the sources, and runs each binary in an empty folder with an empty cache.
# Before that, it builds a wheel, which must work with no Rust. The quick one takes the command that $PARLAB names.
# The builds are unoptimised, to be quick; with --release they are what a user gets, and do the whole main job.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
quick=(--debug)
for crate in estimate reference sim; do
    quick+=(--config "profile.dev.package.parlab-$crate.opt-level=0")
done
[[ ${1:-} == --release ]] && quick=()
install=(cargo install --quiet --target-dir "$PWD/target" "${quick[@]}")

if ((${#quick[@]})); then .ci/wheel.sh --quick "$work/wheel"; else .ci/wheel.sh "$work/wheel"; fi
.ci/without-rust.sh "$work"/wheel/*.whl

git clone --quiet . "$work/parlab-install-test"
"${install[@]}" --locked --root "$work/from-git" --git "file://$work/parlab-install-test" parlab

(cd "$work/parlab-install-test" && cargo package --quiet --workspace --no-verify --target-dir "$work/packed")
mkdir "$work/sources"
patches=()
for crate in "$work"/packed/package/*.crate; do
    tar -xzf "$crate" -C "$work/sources"
    folder=$(basename "$crate" .crate)
    [[ ${folder%-*} == parlab ]] || patches+=(--config "patch.crates-io.${folder%-*}.path='$work/sources/$folder'")
done
"${install[@]}" "${patches[@]}" --root "$work/from-package" --path "$work"/sources/parlab-[0-9]*

# Cargo keeps a copy of a git source, which counts as a checkout.
rm -rf "$work"/{parlab-install-test,packed,sources} "${CARGO_HOME:-$HOME/.cargo}"/git/{checkouts,db}/parlab-install-test-*
export PARLAB_CACHE=$work/cache
for way in from-git from-package; do
    mkdir "$work/$way/empty"
    cd "$work/$way/empty"
    if ((${#quick[@]})); then
        ../bin/parlab grade nbody sobel --solution reference --track cpu --correctness-only
        ../bin/parlab check sobel --solution reference --track gpu --case primes
    else
        ../bin/parlab grade nbody sobel --solution reference
    fi
    test -s parlab-report/report.html
done
