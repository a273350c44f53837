#!/usr/bin/env bash
# Test hosts on this machine. Each has its own name, network, processes, mounts and /dev/shm, and all share its other
# files. Their eth0 lead to one switch, from which nothing leads out. This needs root.
#
#   .ci/hosts.sh start DIR HOST...        the hosts get the addresses 10.0.0.1, 10.0.0.2 and so on
#   .ci/hosts.sh on DIR HOST COMMAND...   runs the command there, in the current folder
#   .ci/hosts.sh stop DIR [HOST...]       ends those hosts, or all, as a power cut would
set -euo pipefail
PATH=$PATH:/usr/sbin

usage() {
    echo "usage: $0 start DIR HOST... | on DIR HOST COMMAND... | stop DIR [HOST...]" >&2
    exit 2
}

(($# >= 2)) || usage
action=$1 folder=$(realpath -m "$2")
shift 2

# The number of a host's first process. That is known by its log, because the number may have passed to another.
first_process() {
    local pid
    [[ -f $folder/$1.pid ]] && pid=$(<"$folder/$1.pid") && [[ /proc/$pid/fd/1 -ef $folder/$1.log ]] && echo "$pid"
}

enter() {
    local pid
    pid=$(first_process "$1") || {
        echo "there is no host $1 in $folder" >&2
        exit 1
    }
    exec nsenter --target "$pid" --net --uts --ipc --mount --pid env --chdir="$PWD" "${@:2}"
}

on() (enter "$@")

# The first process only keeps the namespaces alive, and lets the kernel clear away the orphans that it inherits.
boot() {
    local parent pid=
    setsid unshare --net --uts --ipc --mount-proc --pid --kill-child env --ignore-signal=CHLD sleep infinity \
        </dev/null &>"$folder/$1.log" &
    parent=$!
    until [[ $pid && $(<"/proc/$pid/comm") == sleep ]]; do
        sleep 0.02
        [[ -d /proc/$parent ]] || {
            cat "$folder/$1.log" >&2
            exit 1
        }
        pid=$(tr -d ' ' <"/proc/$parent/task/$parent/children")
    done
    echo "$pid" >"$folder/$1.pid"
}

start() {
    local host number=0 switch
    (($#)) || usage
    stop switch "$@"
    trap stop EXIT
    mkdir -p "$folder"
    echo "127.0.0.1 localhost" >"$folder/hosts"
    # No name is asked of a server.
    sed 's/^hosts:.*/hosts: files/' /etc/nsswitch.conf >"$folder/nsswitch.conf"
    boot switch
    switch=$(first_process switch)
    on switch ip link add bridge0 up type bridge
    for host in "$@"; do
        echo "10.0.0.$((++number)) $host" >>"$folder/hosts"
        boot "$host"
        ip link add "port$number" netns "$switch" type veth peer name eth0 netns "$(first_process "$host")"
        on switch ip link set "port$number" master bridge0 up
        on "$host" bash -es "$host" "10.0.0.$number/24" "$folder" <<'END'
hostname "$1"
ip address add "$2" dev eth0
ip link set eth0 up
ip link set lo up
mount --bind "$3/hosts" /etc/hosts
mount --bind "$3/nsswitch.conf" /etc/nsswitch.conf
mount --types tmpfs shm /dev/shm
END
    done
    trap - EXIT
}

# When a host's first process ends, the kernel ends all of its others.
stop() {
    local hosts=("$@") host pid
    (($#)) || mapfile -t hosts < <(basename --multiple --suffix=.pid "$folder"/*.pid)
    for host in "${hosts[@]}"; do
        pid=$(first_process "$host") || continue
        kill -s KILL "$pid"
        timeout 30 tail --pid="$pid" --sleep-interval=0.02 --follow /dev/null
        rm "$folder/$host.pid"
    done
}

case $action in
start | stop) "$action" "$@" ;;
on) if (($# >= 2)); then enter "$@"; else usage; fi ;;
*) usage ;;
esac
