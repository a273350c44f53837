# shellcheck shell=bash
# Where setup.sh puts parlab and its compilers.
export PARLAB_HOME=${PARLAB_HOME:-/opt/parlab}
export PARLAB=$PARLAB_HOME/private/parlab
export PARLAB_CACHE=${PARLAB_CACHE:-$PARLAB_HOME/private/cache}
if [[ -d $PARLAB_HOME/rustup ]]; then
    export RUSTUP_HOME=$PARLAB_HOME/rustup CARGO_HOME=$PARLAB_HOME/cargo PATH=$PARLAB_HOME/cargo/bin:$PATH
fi
