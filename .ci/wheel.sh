#!/usr/bin/env bash
# Usage: .ci/wheel.sh [--quick] DIR
# Builds into DIR a wheel that holds the command, and all that the built-in labs need from rustc. It needs Linux, Rust and pip.
# With --quick, the wheel is only for testing: it holds two labs' programs, and the command that $PARLAB names.
set -euo pipefail
quick=false
[[ ${1:-} == --quick ]] && quick=true && shift
(($# == 1)) || { echo "Usage: $0 [--quick] DIR" >&2 && exit 2; }
mkdir -p "$1"
out=$(realpath "$1")
cd "$(dirname "$0")/.."
glibc=2.17
arch=$(uname -m)
tools=$PWD/target/wheel
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# zig can link against any release of glibc, and cargo-zigbuild turns rustc's flags into zig's.
[[ -d $tools/python ]] ||
    python3 -m pip install --quiet --target "$tools/python" ziglang==0.17.1 cargo-zigbuild==0.24.1 wheel==0.48.0
export PYTHONPATH=$tools/python
cat >"$tools/cc" <<END
#!/bin/sh
CARGO_ZIGBUILD_ZIG_PATH="$tools/python/ziglang/zig" exec "$tools/python/bin/cargo-zigbuild" zig cc -- -target $arch-linux-gnu.$glibc "\$@"
END
chmod +x "$tools/cc"

processors=generic
[[ $arch == x86_64 ]] && processors=x86-64,x86-64-v3,x86-64-v4
if $quick; then
    command=${PARLAB:?} labs=(reduce sobel) processors=${processors%%,*} platform=linux_$arch
    # That command is linked for this machine. This proves that the old glibc has each function that it needs.
    nm -Du "$command" | sed -n 's/^ *U \([^@]*\)@GLIBC.*/extern char \1; void *uses_\1 = \&\1;/p' >"$work/needs.c"
    echo 'int main(void) { return 0; }' >>"$work/needs.c"
    "$tools/cc" -w -fno-builtin -rdynamic "$work/needs.c" -o "$work/needs"
else
    cargo rustc --quiet --release --locked --bin parlab -- "-Clinker=$tools/cc"
    command=${CARGO_TARGET_DIR:-target}/release/parlab labs=() platform=manylinux_${glibc/./_}_$arch.manylinux2014_$arch
fi

version=$("$command" --version | cut -d' ' -f2)
data=$work/wheel/parlab-$version.data
info=$work/wheel/parlab-$version.dist-info
install -D "$command" "$data/scripts/parlab"
install -D -m 644 LICENSE "$info/licenses/LICENSE"
"$command" __prebuild "${labs[@]}" --linker "$tools/cc" --processors "$processors" --out "$data/data/share/parlab/prebuilt.zip"

python3 -m zipfile -e "$data/data/share/parlab/prebuilt.zip" "$work/programs"
$quick || install -D "$command" "$work/programs/command/parlab"
newest=$(objdump -T "$work"/programs/*/* | grep -o 'GLIBC_[0-9.]*' | sort -uV | tail -1)
if [[ $(printf '%s\n' "$newest" "GLIBC_$glibc" | sort -V | tail -1) != "GLIBC_$glibc" ]]; then
    echo "A program of the wheel needs $newest, which is newer than $glibc." >&2
    exit 1
fi

cat >"$info/METADATA" <<END
Metadata-Version: 2.4
Name: parlab
Version: $version
Summary: $(sed -n 's/^description = "\(.*\)"/\1/p' Cargo.toml)
License-Expression: $(sed -n 's/^license = "\(.*\)"/\1/p' Cargo.toml)
License-File: LICENSE
END
printf 'Wheel-Version: 1.0\nGenerator: wheel.sh\nRoot-Is-Purelib: false\n' >"$info/WHEEL"
tr . '\n' <<<"$platform" | sed 's/^/Tag: py3-none-/' >>"$info/WHEEL"
python3 -m wheel pack --dest-dir "$out" "$work/wheel"
