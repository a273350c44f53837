#!/usr/bin/env bash
# PrairieLearn runs this as /grade/tests/run.sh.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=grader/class/templates/environment.sh
source tests/environment.sh
mkdir -p results
chmod 700 tests results
exec "$PARLAB" __autograde tests/job student --results results/results.json
