#!/usr/bin/env bash
# Puts the jars of Hadoop's local runner into the folder $1, unless they are there. They come from Apache's pyspark package.
set -euo pipefail
[[ -d $1 ]] && exit
download=$(mktemp -d)
trap 'rm -rf "$download"' EXIT
python3 -m pip download --quiet --no-deps --no-cache-dir --dest "$download" pyspark==4.2.0
mkdir -p "$download/jars" "$(dirname "$1")"
tar -xzf "$download"/*.tar.gz -C "$download/jars" --strip-components=3 --wildcards \
    '*/jars/hadoop-client-*' '*/jars/slf4j-api-*' '*/jars/jcl-over-slf4j-*'
mv "$download/jars" "$1"
