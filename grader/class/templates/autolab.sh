#!/usr/bin/env bash
# The Makefile runs this in Autolab's folder, where all but the autograder's own files are the student's.
set -euo pipefail
# shellcheck source=grader/class/templates/environment.sh
source "$(dirname "$0")/environment.sh"
chmod 700 .
mkdir .submission
for file in *; do
    case $file in
    Makefile | autograde-Makefile | autograde.tar | parlab-autograder | settings.json) ;;
    *) mv -- "$file" .submission/ ;;
    esac
done
exec "$PARLAB" __autograde parlab-autograder/job .submission
