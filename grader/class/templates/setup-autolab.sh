# shellcheck shell=bash

# Tango starts its driver as autolab. The driver becomes root, and runs make as autograde.
if ! command -v make >/dev/null || ! command -v pkill >/dev/null; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends make procps
fi
for user in autolab autograde; do
    id "$user" &>/dev/null || useradd --user-group "$user"
    install -d -o "$user" -g "$user" "/home/$user"
done
install -d -o autolab -g autolab /home/output
if [[ -e /usr/bin/autodriver ]]; then
    chmod 6755 /usr/bin/autodriver
fi
chown -R autograde:autograde "$PARLAB_HOME/private"
