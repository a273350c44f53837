#!/usr/bin/env bash
# A real Slurm with one node and two pretend cards, on loopback, for the tests. It needs no root and no systemd.
#
#   .ci/slurm.sh start DIR    then: export PARLAB_TEST_SLURM=DIR/slurm.conf
#   .ci/slurm.sh stop DIR
#
# With `start DIR LOGIN NODE...`, it runs on those hosts of `.ci/hosts.sh start DIR`, and ends with them.
set -euo pipefail
PATH=$PATH:/usr/sbin

if (($# < 2)) || [[ $1 != start && $1 != stop ]]; then
    echo "usage: $0 start|stop DIR [LOGIN NODE...]" >&2
    exit 2
fi
folder=$(realpath -m "$2")
export SLURM_CONF=$folder/slurm.conf
login=${3:-} nodes=("${@:4}")

# Runs a command on a host, or else here.
on() {
    if [[ $1 ]]; then "$(dirname "$0")/hosts.sh" on "$folder" "$@"; else "${@:2}"; fi
}

# Waits up to 30 s for a command to succeed.
eventually() {
    for _ in $(seq 150); do
        "$@" && return
        sleep 0.2
    done
    return 1
}

daemon() {
    if [[ $login ]]; then
        on "$host" "$@" </dev/null >"$folder/$1-$host.log" 2>&1 &
        return
    fi
    "$@" </dev/null >"$folder/$1.log" 2>&1 &
    echo "$! $1" >>"$folder/pids"
}

# A daemon is known by its log, because its number may have passed to another process.
has_ended() {
    [[ ! /proc/$1/fd/1 -ef $folder/$2.log ]]
}

has_no_jobs() {
    [[ -z $(timeout 5 squeue --noheader 2>/dev/null) ]]
}

# Ends the jobs and the daemons of this folder, and no others. Each daemon writes to the folder as it ends
# and needs those started before it, so they go in reverse order and each is waited for.
stop() {
    local pid name signal
    [[ -f $folder/pids ]] || return 0
    if timeout 5 scancel --partition=lab 2>/dev/null; then
        eventually has_no_jobs || echo "Slurm's jobs are still running 30 s after they were cancelled" >&2
    fi
    while read -r pid name; do
        for signal in TERM KILL; do
            has_ended "$pid" "$name" && break
            kill -s "$signal" "$pid" 2>/dev/null || true
            eventually has_ended "$pid" "$name" || echo "$name is still running 30 s after SIG$signal" >&2
        done
    done < <(tac "$folder/pids")
    rm "$folder/pids"
}

await() {
    eventually "$@" && return
    tail "$folder"/*.log >&2
    stop
    echo "Slurm did not start; its logs are above" >&2
    exit 1
}

is_idle() {
    [[ $(on "$login" sinfo --noheader --format=%T 2>/dev/null) == idle ]]
}

start() {
    local user port address controller host=$login lines
    # The daemons listen on the address of the machine's own name.
    controller=${login:-$(hostname -s)}
    address=$(on "$login" getent ahostsv4 "${login:-$(hostname)}" | awk 'NR == 1 { print $1 }') || true
    if [[ ! $login && $address != 127.* ]]; then
        echo "Slurm would not stay on loopback; put '127.0.0.1 $(hostname)' first in /etc/hosts" >&2
        exit 1
    fi
    user=$(id -un)
    # Below the range from which the kernel picks ports, and seldom the same for two runs.
    port=$((20000 + RANDOM % 5000 * 2))
    mkdir -p "$folder"/{state,spool}
    (umask 077 && head -c 128 /dev/urandom >"$folder/munge.key")
    ln -sf /dev/null "$folder/gpu0"
    ln -sf /dev/zero "$folder/gpu1"
    echo "Name=gpu File=$folder/gpu[0-1] Flags=nvidia_gpu_env" >"$folder/gres.conf"
    lines="GresTypes=gpu"$'\n'"NodeName=$controller NodeAddr=$address CPUs=4 RealMemory=4000 Gres=gpu:2"
    if [[ $login ]]; then
        rm "$folder/gres.conf"
        # A node that has died is noticed in seconds, where a real cluster waits for minutes.
        lines="SlurmdTimeout=10"$'\n'$(printf 'NodeName=%s CPUs=2 RealMemory=4000\n' "${nodes[@]}")
    fi
    cat >"$SLURM_CONF" <<END
ClusterName=lab
SlurmctldHost=$controller($address)
SlurmctldPort=$port
SlurmdPort=$((port + 1))
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=$user
SlurmdUser=$user
AuthType=auth/munge
AuthInfo=socket=$folder/munge.sock
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool/%n
SlurmctldPidFile=$folder/ctld.pid
SlurmdPidFile=$folder/d-%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
SlurmdParameters=config_overrides
ReturnToService=2
KillWait=2
$lines
PartitionName=lab Nodes=ALL Default=YES MaxTime=30 State=UP
END
    daemon munged --foreground --force --key-file="$folder/munge.key" --socket="$folder/munge.sock" \
        --pid-file="$folder/munge.pid" --seed-file="$folder/munge.seed"
    await test -S "$folder/munge.sock"
    daemon slurmctld -D -c
    for host in "${nodes[@]:-}"; do
        daemon slurmd -D
    done
    await is_idle
}

stop
[[ $1 == stop ]] || start
