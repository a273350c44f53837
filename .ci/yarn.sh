#!/usr/bin/env bash
# A real Hadoop for the tests, on three hosts of .ci/hosts.sh. The host `master` runs the NameNode and the
# ResourceManager, and `worker1` and `worker2` each a DataNode and a NodeManager. This needs root, and the jars of
# .ci/hadoop.sh in the folder that PARLAB_HADOOP_JARS names.
#
#   .ci/yarn.sh start DIR    then: .ci/hosts.sh on DIR master env HADOOP_HOME=DIR parlab hadoop ...
#   .ci/yarn.sh stop DIR
set -euo pipefail

if (($# != 2)) || [[ $1 != start && $1 != stop ]]; then
    echo "usage: $0 start|stop DIR" >&2
    exit 2
fi
folder=$(realpath -m "$2")
hosts=$(dirname "$(realpath "$0")")/hosts.sh
"$hosts" stop "$folder"
[[ $1 == start ]] || exit 0

jars=$(realpath "${PARLAB_HADOOP_JARS:?set PARLAB_HADOOP_JARS to a folder that .ci/hadoop.sh has filled}/cluster")
java=$(realpath "$(command -v java)")
class_path="$folder/etc:$jars/*"
# No Java here lives long enough to gain from the optimising compiler, or from checking Hadoop's classes.
java_options="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData"
java_options+=" -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote -XX:-PrintWarnings"
java_options+=" -Djava.net.preferIPv4Stack=true --add-opens=java.base/java.lang=ALL-UNNAMED"

# Writes one of Hadoop's files of settings from lines of NAME=VALUE.
site() {
    {
        echo "<configuration>"
        sed -E 's|^([^=]*)=(.*)|<property><name>\1</name><value>\2</value></property>|'
        echo "</configuration>"
    } >"$folder/etc/$1-site.xml"
}

configure() {
    site core <<END
fs.defaultFS=hdfs://master:9000
hadoop.tmp.dir=$folder/\${host}
END
    site hdfs <<END
dfs.replication=2
dfs.heartbeat.interval=1
END
    site yarn <<END
yarn.resourcemanager.hostname=master
yarn.resourcemanager.connect.retry-interval.ms=500
yarn.resourcemanager.nodemanagers.heartbeat-interval-ms=200
yarn.nodemanager.aux-services=mapreduce_shuffle
yarn.nodemanager.log-dirs=$folder/\${host}/logs
yarn.nodemanager.resource.memory-mb=1536
yarn.nodemanager.vmem-check-enabled=false
yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage=100
yarn.scheduler.minimum-allocation-mb=512
yarn.application.classpath=$folder/etc,$jars/*
END
    site mapred <<END
mapreduce.framework.name=yarn
mapreduce.application.classpath=$folder/etc,$jars/*
mapreduce.reduce.memory.mb=512
yarn.app.mapreduce.am.resource.mb=512
yarn.app.mapreduce.am.command-opts=-Xmx256m
yarn.app.mapreduce.am.admin-command-opts=$java_options
mapreduce.admin.map.child.java.opts=$java_options
mapreduce.admin.reduce.child.java.opts=$java_options
yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms=200
mapreduce.client.progressmonitor.pollinterval=200
END
    cat >"$folder/etc/capacity-scheduler.xml" <<END
<configuration>
<property><name>yarn.scheduler.capacity.root.queues</name><value>default</value></property>
<property><name>yarn.scheduler.capacity.root.default.capacity</name><value>100</value></property>
<property><name>yarn.scheduler.capacity.maximum-am-resource-percent</name><value>0.5</value></property>
</configuration>
END
    tee "$folder/etc/container-log4j.properties" >"$folder/etc/log4j.properties" <<END
log4j.rootLogger=INFO,console
log4j.appender.console=org.apache.log4j.ConsoleAppender
log4j.appender.console.target=System.err
log4j.appender.console.layout=org.apache.log4j.PatternLayout
log4j.appender.console.layout.ConversionPattern=%d{HH:mm:ss,SSS} %p %c{2}: %m%n
END
    # The jars come without Hadoop's own script. These are the commands of it that parlab and the tests use.
    cat >"$folder/bin/hadoop" <<END
#!/bin/sh
java="$java $java_options -Djava.io.tmpdir=$folder/tmp -Dhost=\$(hostname) -cp"
command=\$1 && shift
case \$command in
classpath) echo $folder/etc "$jars"/*.jar | tr ' ' : ;;
jar) exec \$java "$class_path" org.apache.hadoop.util.RunJar "\$@" ;;
fs) exec \$java "$class_path" org.apache.hadoop.fs.FsShell "\$@" ;;
*) exec \$java "$class_path" "\$command" "\$@" ;;
esac
END
    chmod +x "$folder/bin/hadoop"
}

# A daemon, and so each task, knows nothing of the caller's environment.
daemon() {
    "$hosts" on "$folder" "$1" env --ignore-environment PATH=/usr/bin:/bin JAVA_HOME="${java%/bin/java}" \
        setsid --fork "$folder/bin/hadoop" "org.apache.hadoop.$2" </dev/null &>"$folder/$1-${2##*.}.log"
}

has_two_workers() {
    (($(grep -c "Adding a new node" "$folder/master-NameNode.log") == 2)) &&
        (($(grep -c "Added node worker" "$folder/master-ResourceManager.log") == 2))
}

rm -rf "${folder:?}"/{master,worker1,worker2,tmp}
# The daemons of HDFS need the folders of their web pages, which their jar lacks.
mkdir -p "$folder"/{bin,tmp,etc/webapps/{hdfs,datanode,static}}
configure
"$hosts" start "$folder" master worker1 worker2
trap '"$hosts" stop "$folder"; tail "$folder"/*-*.log >&2; echo "Hadoop did not start; its logs are above" >&2' EXIT
daemon master yarn.server.resourcemanager.ResourceManager
"$hosts" on "$folder" master "$folder/bin/hadoop" org.apache.hadoop.hdfs.server.namenode.NameNode -format \
    &>"$folder/master-format.log"
daemon master hdfs.server.namenode.NameNode
for worker in worker1 worker2; do
    daemon $worker hdfs.server.datanode.DataNode
    daemon $worker yarn.server.nodemanager.NodeManager
done
until has_two_workers; do
    ((SECONDS < 300))
    grep -q SHUTDOWN_MSG "$folder"/*{Node,Manager}.log && exit 1
    sleep 0.2
done
trap - EXIT
