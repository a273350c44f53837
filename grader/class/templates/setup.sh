#!/usr/bin/env bash
# Installs parlab and its compilers, once, while the platform's image is built. It needs a network and root.
set -euo pipefail
cd "$(dirname "$0")"
# shellcheck source=grader/class/templates/environment.sh
source ./environment.sh

if ! command -v g++ >/dev/null || ! command -v curl >/dev/null || ! python3 -m pip --version &>/dev/null; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends ca-certificates curl g++ libc6-dev python3-pip
fi
# The race detector for C and C++. Some releases of the system have its runtime inside clang's own package.
if ! command -v clang >/dev/null && apt-get update -qq; then
    for package in clang libomp-dev libclang-rt-dev; do
        DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$package" || echo "There is no $package." >&2
    done
fi
if ! rustc --version &>/dev/null; then
    # Once this folder exists, environment.sh points rustup at it.
    mkdir -p "$PARLAB_HOME/rustup"
    # shellcheck source=grader/class/templates/environment.sh
    source ./environment.sh
    curl --proto =https -sSf https://sh.rustup.rs | sh -s -- -y --no-modify-path --profile minimal --default-toolchain "@RUST@"
fi

# The program holds the built-in labs' solutions, so submissions are kept out of its folder.
install -d -m 700 "$PARLAB_HOME/private"
install -m 755 parlab "$PARLAB"
if ! "$PARLAB" --version; then
    echo "This parlab does not run on this image. Build one here, and pass it to \`parlab package --binary\`." >&2
    exit 1
fi
"$PARLAB" setup
