#!/usr/bin/env bash
# Prints answers.txt. It needs a card and NVIDIA's nvcc, and uses nothing of parlab.
set -euo pipefail
cd "$(dirname "$0")"
built=$(mktemp -d)
trap 'rm -rf "$built"' EXIT
mkdir "$built/runtime" "$built/libraries"
printf '%s\n' libraries/*.cu runtime/*.cu |
    xargs -P "$(nproc)" -I{} nvcc -w -arch=native --extended-lambda {} -o "$built/{}.out"
for program in runtime/*.cu libraries/*.cu; do
    status=0
    timeout 20 "$built/$program.out" >"$built/printed" 2>/dev/null || status=$?
    echo "=== $program exits with $status"
    cat "$built/printed"
done
