//! Jobs on real HDFS and YARN daemons, which `.ci/yarn.sh` starts in the folder that `PARLAB_TEST_YARN` names.

use std::fs::{self, File};
use std::io::{BufReader, BufWriter};
use std::path::{Path, PathBuf};
use std::process::Command;

use assert_cmd::assert::OutputAssertExt;
use parlab_reference::Rng;
use parlab_reference::formats::sequence_file::{Compression, Reader, Writer};
use serde_json::json;

use super::hadoop::results;
use super::{decoded, edges, images};
use crate::support::{AssertExt, Background, Sandbox, repository, skip};

const WORKERS: [&str; 2] = ["worker1", "worker2"];
/// Of a megabyte each.
const IMAGES: usize = 380;

/// Waits until a map task on this host has written results, and kills its Java. The host has no other processes than
/// the cluster's. Only the first host to make the folder kills.
const KILL_A_TASK: &str = r#"
until [ -e killed ]; do
    for task in $(pgrep --full '^./parlab __map'); do
        [ "$(awk '/wchar/ { print $2 }' /proc/$task/io)" -gt 20000000 ] && mkdir killed &&
            kill -s KILL $(ps -o ppid= $task) && hostname
    done
    sleep 0.1
done"#;

struct Cluster {
    folder: PathBuf,
    sandbox: Sandbox,
}

impl Cluster {
    fn start() -> Option<Self> {
        let Some(folder) = std::env::var_os("PARLAB_TEST_YARN") else {
            skip("no job ran on HDFS and YARN, since PARLAB_TEST_YARN is not set; see .ci/yarn.sh");
            return None;
        };
        let cluster = Self { folder: folder.into(), sandbox: Sandbox::new() };
        cluster.script("yarn.sh", "start").assert().success();
        Some(cluster)
    }

    fn script(&self, name: &str, action: &str) -> Command {
        let mut command = self.sandbox.program(repository(".ci").join(name).to_str().unwrap());
        command.arg(action).arg(&self.folder).env("HADOOP_HOME", &self.folder);
        command
    }

    fn shell(&self, host: &str, script: &str) -> Command {
        let mut command = self.script("hosts.sh", "on");
        command.args([host, "sh", "-c", script]);
        command
    }

    fn job(&self, arguments: &str) -> Command {
        self.shell("master", &format!("exec \"$PARLAB\" hadoop sobel-batch {arguments}"))
    }

    fn files(&self, arguments: &str) -> String {
        let mut command = self.shell("master", &format!("\"$HADOOP_HOME\"/bin/hadoop fs {arguments}"));
        command.assert().success().stdout_text()
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        let _ = self.script("yarn.sh", "stop").status();
    }
}

/// Each image is another stretch of the same noise.
fn write_large_input(path: &Path) {
    let mut rng = Rng::new(1);
    let noise: Vec<_> = (0..1_000_000 + IMAGES).map(|_| rng.below(64) as u8).collect();
    let file = BufWriter::new(File::create(path).unwrap());
    let mut writer = Writer::new(file, Compression::None, *b"sixteen bytes ok").unwrap();
    for number in 0..IMAGES {
        let image = [b"P5 1000 1000 255\n", &noise[number..][..1_000_000]].concat();
        writer.append(format!("{number:03}.pgm").as_bytes(), &image).unwrap();
    }
    writer.finish().unwrap().into_inner().unwrap();
}

/// The name and the checksum of every record, in order of name. A record that is there twice is listed twice.
fn checksums(files: impl IntoIterator<Item = PathBuf>) -> Vec<(Vec<u8>, u32)> {
    let records =
        files.into_iter().flat_map(|path| Reader::new(BufReader::new(File::open(path).unwrap())).unwrap());
    let mut all = Vec::from_iter(records.map(Result::unwrap).map(|record| {
        let mut checksum = flate2::Crc::new();
        checksum.update(&record.value.unwrap());
        (record.key, checksum.sum())
    }));
    all.sort();
    all
}

/// Java's heap is half of a split, so a mapper that held on to its records would fail.
fn a_killed_task_is_run_again_and_no_image_is_lost_or_doubled(cluster: &Cluster) {
    let sandbox = &cluster.sandbox;
    write_large_input(&sandbox.path("in.seq"));
    cluster.files("-put in.seq /in.seq");
    let killers = WORKERS.map(|worker| Background::start(&mut cluster.shell(worker, KILL_A_TASK)));
    let mut job = cluster.job("hdfs:///in.seq -o hdfs:///edges -D mapreduce.map.java.opts=-Xmx64m --json");
    let job = job.assert().code(0).json();
    assert!(sandbox.path("killed").exists(), "no task was killed");
    let node = killers.map(|killer| killer.finish().stdout_text()).concat();
    let attempts = job["failed_attempts"].as_array().unwrap();
    assert!(matches!(&attempts[..], [only] if only["node"] == node.trim()), "{node}{attempts:?}");
    assert_eq!((&job["items"], &job["tasks"]), (&json!(IMAGES), &json!({ "CPU": 3 })));

    let local = sandbox.run("run sobel-batch in.seq -o local.seq --json").code(0).json();
    assert_eq!(job["histogram"], local["histogram"]);
    cluster.files("-get /edges/results .");
    let parts = fs::read_dir(sandbox.path("results")).unwrap().map(|entry| entry.unwrap().path());
    let of_job = checksums(parts);
    assert!(of_job.len() == IMAGES && of_job == checksums([sandbox.path("local.seq")]));
}

/// A task sees nothing of the cache, and so has no NVRTC but the one that the job brings.
fn the_compiler_of_kernels_travels_with_the_job(cluster: &Cluster) {
    let files = images(5, 30);
    cluster.sandbox.write_all("few", &files);
    // A node would otherwise fall back on clang.
    let only_nvrtc = "-D mapreduce.map.env=PARLAB_CUDA_COMPILER=nvrtc";
    let mut job = cluster.job(&format!("few -o on-gpu --track gpu --solution 01-plain {only_nvrtc} --json"));
    assert_eq!(job.assert().code(0).json()["tasks"], json!({ "simulator": 1 }));
    assert!(decoded(&results(&cluster.sandbox, "on-gpu")) == edges(&files));
}

fn a_task_that_cannot_load_a_library_names_it_and_the_node(cluster: &Cluster) {
    for worker in WORKERS {
        let hide = "mount --bind /dev/null \"$(cc -print-file-name=libgomp.so.1)\"";
        cluster.shell(worker, hide).assert().success();
    }
    cluster.sandbox.copy("labs/sobel-batch/solution/openmp-01-plain", "sobel-batch");
    let ran = cluster.job("few -o hdfs:///none --dir . -D mapreduce.map.maxattempts=1").assert().code(3);
    let error = ran.error();
    let names = |worker| error.contains(&format!("a task failed on {worker}: a library cannot be loaded"));
    assert!(WORKERS.into_iter().any(names) && error.contains("libgomp.so.1"), "{error}");
    // Neither this job nor those before it have left anything but results.
    assert_eq!(cluster.files("-ls -C / ."), "/edges\n/in.seq\n/tmp\n/user\n");
}

/// These share one cluster, which takes long to start.
#[test]
fn jobs_on_hdfs_and_yarn() {
    let Some(cluster) = Cluster::start() else { return };
    a_killed_task_is_run_again_and_no_image_is_lost_or_doubled(&cluster);
    the_compiler_of_kernels_travels_with_the_job(&cluster);
    a_task_that_cannot_load_a_library_names_it_and_the_node(&cluster);
}
