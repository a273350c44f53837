#!/usr/bin/env bash
# Gradescope runs this as /autograder/run_autograder.
set -euo pipefail
cd "$(dirname "$0")"
# shellcheck source=grader/class/templates/environment.sh
source source/environment.sh
chmod 700 source results
exec "$PARLAB" __autograde source/job submission --results results/results.json --metadata submission_metadata.json
