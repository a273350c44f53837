#!/usr/bin/env bash
# Fetches with Maven whatever the folder $1 lacks: the jars of Hadoop's local runner, and in $1/cluster its daemons'.
set -euo pipefail
export LC_ALL=C
jars=$(realpath -m "$1")
cd "$(dirname "$0")/.."
runner=$PWD/grader/cluster/src/hadoop
# Of the list of the checksums of all that yarn.pom.xml brings.
cluster_checksum=06e911614e4a76ae5579362097a68006bd1cfbfb0033fb297470ff1975f481f7

mkdir -p "$(dirname "$jars")"
download=$(mktemp -d "$jars.XXXXXX")
trap 'rm -rf "$download"' EXIT
maven=(env MAVEN_OPTS="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC ${MAVEN_OPTS:-}" mvn --batch-mode --quiet)

if [[ ! -d $jars ]]; then
    "${maven[@]}" --file "$runner/pom.xml" dependency:copy -DoutputDirectory="$download/runner"
    (cd "$download/runner" && sha256sum --check --quiet "$runner/jars.sha256")
    mv "$download/runner" "$jars"
fi
if [[ ! -d $jars/cluster ]]; then
    "${maven[@]}" --file .ci/yarn.pom.xml org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies \
        -DincludeScope=runtime -DoutputDirectory="$download/cluster"
    if [[ $(cd "$download/cluster" && sha256sum -- *.jar | sha256sum) != "$cluster_checksum  -" ]]; then
        echo "the jars of Hadoop's daemons are not those that were published" >&2
        exit 1
    fi
    mv "$download/cluster" "$jars"
fi
