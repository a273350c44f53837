# shellcheck shell=bash

# This lab runs on MPI.
if ! command -v mpicc >/dev/null; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends libopenmpi-dev openmpi-bin libclang-dev
fi
"$PARLAB" setup --mpi
