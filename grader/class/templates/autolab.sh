#!/usr/bin/env bash
# The Makefile runs this in Autolab's folder, where all but the autograder's own files are the student's.
set -euo pipefail
# shellcheck source=grader/class/templates/environment.sh
source "$(dirname "$0")/environment.sh"

# Autolab gives every hand-in the same name, so a single source file gets its extension from its contents.
name_of() {
    if [[ -f $1 ]] && grep -qI __global__ -- "$1"; then
        echo "${1%.*}.cu"
    elif [[ -f $1 ]] && grep -qIE '^\s*pub\s+fn\s' -- "$1"; then
        echo "${1%.*}.rs"
    elif [[ -f $1 ]] && grep -qIE '^\s*#\s*include\s*<[a-z_]+>|std::|extern "C"|template\s*<|_cast<|\bauto\s+\w+\s*=|=\s*new\s' -- "$1"; then
        echo "${1%.*}.cpp"
    elif [[ -f $1 ]] && grep -qIE '^\s*(static\s+)?void\s' -- "$1"; then
        echo "${1%.*}.c"
    else
        echo "$1"
    fi
}

chmod 700 .
mkdir .submission
for file in *; do
    case $file in
    Makefile | autograde-Makefile | autograde.tar | parlab-autograder | settings.json) ;;
    *.rs | *.cu | *.cpp) mv -- "$file" .submission/ ;;
    *) mv -- "$file" ".submission/$(name_of "$file")" ;;
    esac
done
# The scores must come after whatever parlab says on the side.
results=$("$PARLAB" __autograde parlab-autograder/job .submission)
printf '%s\n' "$results"
