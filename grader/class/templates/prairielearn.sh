#!/usr/bin/env bash
# PrairieLearn runs this as /grade/tests/run.sh.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=grader/class/templates/environment.sh
source tests/environment.sh
mkdir -p results
chmod 700 tests results
# PrairieLearn reads the results from outside the container, where it need not be root.
trap 'chmod -R a+rX results' EXIT
"$PARLAB" __autograde tests/job student --results results/results.json
