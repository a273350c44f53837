#!/usr/bin/env bash
# Lets the hosts of `.ci/hosts.sh start DIR` reach each other with `ssh`, as root. The servers end with the hosts.
#
#   .ci/ssh.sh start DIR HOST...
set -euo pipefail
PATH=$PATH:/usr/sbin

if (($# < 3)) || [[ $1 != start ]]; then
    echo "usage: $0 start DIR HOST..." >&2
    exit 2
fi
folder=$(realpath "$2")
keys=$folder/home/.ssh

(umask 077 && mkdir -p "$keys")
ssh-keygen -q -t ed25519 -N '' -f "$keys/id_ed25519"
cp "$keys/id_ed25519.pub" "$keys/authorized_keys"
printf 'StrictHostKeyChecking no\nUserKnownHostsFile /dev/null\nLogLevel ERROR\n' >"$keys/config"
dropbearkey -t ed25519 -f "$folder/host.key" &>/dev/null
# On the hosts, and only there, root is at home in that folder.
awk -F: -v OFS=: -v home="$folder/home" '$3 == 0 { $6 = home } 1' /etc/passwd >"$folder/passwd"
for host in "${@:3}"; do
    "$(dirname "$0")/hosts.sh" on "$folder" "$host" mount --bind "$folder/passwd" /etc/passwd
    "$(dirname "$0")/hosts.sh" on "$folder" "$host" dropbear -s -r "$folder/host.key" -P /dev/null
done
