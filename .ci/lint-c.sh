#!/usr/bin/env bash
# Lints the labs' C and C++, and the main that calls a solution, with the warnings of both compilers.
set -euo pipefail
cd "$(dirname "$0")/.."
: "${PARLAB:?set PARLAB to the built program}"

scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
"$PARLAB" init "$scratch" --lang c >/dev/null
read -ra mpi <<<"$(mpicc --showme:compile)"
flags=(-fsyntax-only -fopenmp -D_GNU_SOURCE -Wall -Wextra -Werror -Wno-unused-parameter "${mpi[@]}")

for compiler in gcc clang; do
    for file in labs/*/{stub,solution/*,variants/*}/{cpu,mpi}.c{,pp}; do
        lab=${file#labs/}
        [[ ! -f $file ]] || $compiler "${flags[@]}" -I "$scratch/${lab%%/*}" "$file"
    done
    for mode in -DPLAIN -DSANITIZED -DKERNELS '-DRANKS="mpi.c"'; do
        $compiler "${flags[@]}" "$mode" grader/compile/src/c/main.c
    done
done
clang "${flags[@]}" -DSANITIZED '-DRACE_TOOL=""' grader/compile/src/c/main.c
