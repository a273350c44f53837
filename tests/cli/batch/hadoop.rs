//! Hadoop's own code, on its local runner. These tests need Java, and the folder of jars that
//! `PARLAB_HADOOP_JARS` names; `.ci/hadoop.sh` makes one.

use assert_cmd::assert::OutputAssertExt;
use parlab_reference::formats::sequence_file::Compression;

use super::{Files, decoded, edges, histogram, images, sequence};
use crate::support::{AssertExt, Sandbox, repository, skip};

pub fn jars() -> Option<String> {
    let folder = std::env::var("PARLAB_HADOOP_JARS").ok();
    if folder.is_none() {
        skip("PARLAB_HADOOP_JARS is not set; see .ci/hadoop.sh");
    }
    folder
}

/// The records of all of a job's SequenceFiles.
pub(super) fn results(sandbox: &Sandbox, job: &str) -> Files {
    let parts =
        sandbox.contents(&format!("{job}/results")).into_keys().filter(|name| name.starts_with("part-"));
    parts.flat_map(|name| sandbox.contents(&format!("{job}/results/{name}"))).collect()
}

#[test]
fn hadoop_reads_our_files_and_we_read_its_in_every_form() {
    let Some(jars) = jars() else { return };
    // Over a megabyte, so that there are several markers and blocks.
    let sandbox = Sandbox::new();
    let files = images(60, 400);
    let mut java = sandbox.program("java");
    java.args(["-XX:TieredStopAtLevel=1", "-cp", &format!("{jars}/*")]);
    java.arg(repository("tests/cli/batch/SequenceFiles.java"));
    sandbox.write_all("in", &files);
    for form in ["none", "record", "block"] {
        sandbox.run(&format!("run sobel-batch in -o our-{form}.seq --compression {form}")).code(0);
        java.args(["read", &format!("our-{form}.seq"), form]).args([form, "in", &format!("its-{form}.seq")]);
    }
    assert_eq!(
        java.args(["gzip", "in", "its-gzip.seq"]).assert().code(0).stdout_text(),
        "NONE\nRECORD\nBLOCK\n"
    );
    for form in ["none", "record", "block"] {
        assert!(decoded(&sandbox.contents(form)) == edges(&files), "{form}");
    }
    for form in ["none", "record", "block", "gzip"] {
        assert!(sandbox.contents(&format!("its-{form}.seq")) == files, "{form}");
    }
}

#[test]
fn a_job_in_several_tasks_gives_the_local_runs_images_and_totals_the_histogram() {
    let Some(_) = jars() else { return };
    let sandbox = Sandbox::new();
    let files = images(40, 200);
    sandbox.write_all("in", &files).write("in/020 cut.png", &files["020.png"][..50]);
    let split = "-D mapreduce.input.fileinputformat.split.maxsize=120000";
    let job = sandbox.run(&format!("hadoop sobel-batch in -o job --local {split} --json")).code(0).json();
    sandbox.run("run sobel-batch in -o local.seq").code(0);
    assert!(results(&sandbox, "job") == sandbox.contents("local.seq"));
    assert!(job["tasks"]["CPU"].as_u64() >= Some(3), "{job}");
    assert_eq!((&job["items"], &job["skipped"][0]["name"]), (&40.into(), &"020 cut.png".into()));
    let totals: String =
        histogram(&files).iter().enumerate().map(|(bin, count)| format!("{bin}\t{count}\n")).collect();
    assert_eq!(
        (sandbox.read("job/part-r-00000"), &job["histogram"]),
        (totals, &serde_json::json!(histogram(&files)))
    );
}

/// The cluster's file system is a view of a folder here, so that input and output must be copied.
#[test]
fn the_users_own_hadoop_gets_a_students_bundle_for_the_gpu_track() {
    let Some(jars) = jars() else { return };
    let sandbox = Sandbox::student();
    let files = images(12, 30);
    sandbox
        .copy("labs/sobel-batch/solution/04-pinned", "sobel-batch")
        .write("in.seq", sequence(&files, Compression::Block));
    let root = sandbox.path("cluster").display().to_string();
    let cpu = "native";
    let site = [
        ("fs.defaultFS", "viewfs://test/".to_owned()),
        ("fs.viewfs.mounttable.test.linkFallback", format!("file://{root}")),
        ("hadoop.tmp.dir", format!("{root}/tmp")),
        ("mapreduce.jobtracker.staging.root.dir", format!("{root}/staging")),
    ];
    let site =
        site.map(|(name, value)| format!("<property><name>{name}</name><value>{value}</value></property>"));
    sandbox.write("cluster/core-site.xml", format!("<configuration>{}</configuration>", site.concat()));
    let hadoop = format!(
        "[ $1 = classpath ] && echo '{jars}/*' && exit\njar=$2; shift 2\nexec java -XX:TieredStopAtLevel=1 -cp \"{root}:{jars}/*:$jar\" \"$@\""
    );
    sandbox.script("home/bin/hadoop", &hadoop);
    sandbox.run(&format!("build sobel-batch --target-cpu {cpu} -o work.bundle")).code(0);
    let call = "hadoop sobel-batch in.seq -o job --dir . --track gpu --bundle work.bundle --json";
    let job = sandbox.command(call).env("HADOOP_HOME", sandbox.path("home")).assert().code(0).json();
    assert_eq!((&job["runner"], &job["tasks"]), (&"hadoop".into(), &serde_json::json!({ "simulator": 1 })));
    assert!(decoded(&results(&sandbox, "job")) == edges(&files));
    assert!(sandbox.path("cluster/user").exists() && sandbox.contents("cluster/user").is_empty());
}

#[test]
fn a_crash_is_the_solutions_fault_and_a_cut_file_the_inputs() {
    let Some(_) = jars() else { return };
    let sandbox = Sandbox::plain_but(
        "sobel-batch",
        "cpu.rs",
        "    images(input,",
        "    assert!(sizes.len() > 3);\n    images(input,",
    );
    let whole = sequence(&images(9, 30), Compression::None);
    sandbox
        .write("few.seq", sequence(&images(3, 9), Compression::None))
        .write("cut.seq", &whole[..whole.len() - 9]);
    let ran = sandbox.run("hadoop sobel-batch few.seq -o job --local --dir .").code(1);
    assert!(ran.error().contains("cpu.rs:") && ran.error().contains("sizes.len() > 3"), "{ran:?}");
    let ran = sandbox.run("hadoop sobel-batch cut.seq -o job --local --dir .").code(2);
    assert!(ran.error().contains("cannot read the input"), "{ran:?}");
}

#[test]
fn a_download_that_is_not_the_published_jar_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write_all("in", &images(1, 9));
    sandbox.script("bin/javac", "exit 1");
    sandbox.script("bin/mvn", "echo x > hadoop-client-api-3.5.0.jar");
    let search_path = format!("{}:{}", sandbox.path("bin").display(), std::env::var("PATH").unwrap());
    let run = |flag: &str| {
        sandbox
            .command(&format!("hadoop sobel-batch in -o job --local {flag}"))
            .env_remove("PARLAB_HADOOP_JARS")
            .env("PARLAB_CACHE", sandbox.path("cache"))
            .env("PATH", &search_path)
            .assert()
            .code(3)
    };
    assert!(run("--offline").error().contains("fetching its jars is turned off"));
    assert!(run("").error().contains("hadoop-client-api-3.5.0.jar is not the jar that was published"));
    sandbox.script("bin/mvn", "echo '[ERROR] No route to the mirror'; echo '[ERROR] Try -X'; exit 1");
    assert!(run("").error().contains("failed (No route to the mirror); check the network"));
    assert!(sandbox.contents("cache/hadoop").is_empty());
}

/// The cache is the shared one but for Hadoop's folder, and Maven's stand-in hands out the jars of the other tests.
#[test]
fn setup_fetches_the_jars_once() {
    let Some(jars) = jars() else { return };
    let sandbox = Sandbox::new();
    sandbox.run("setup").code(0);
    let links = "mkdir cache && for name in crates nvrtc nvcc; do ln -s \"$PARLAB_CACHE/$name\" cache; done";
    sandbox.program("sh").args(["-c", links]).assert().success();
    sandbox.script("bin/mvn", &format!("cp '{jars}'/*.jar ."));
    let search_path = format!("{}:{}", sandbox.path("bin").display(), std::env::var("PATH").unwrap());
    let setup = |flag: &str| {
        let mut command = sandbox.command(&format!("setup {flag}"));
        command.env_remove("PARLAB_HADOOP_JARS").env("PARLAB_CACHE", sandbox.path("cache"));
        command.env("PATH", &search_path).assert().code(0)
    };
    assert!(setup("--offline").stdout_text().contains("fetching its jars is turned off"));
    assert!(setup("").stderr_text().contains("Fetching the jars of Hadoop"));
    assert!(setup("--offline").stdout_text().contains("will use Hadoop's local runner"));
}

/// The test stands in for the mapper. A task's peak varies by a chunk or two of 32 MiB with how its stages overlap.
#[test]
#[cfg(target_os = "linux")]
fn a_map_tasks_memory_does_not_grow_with_its_input() {
    use std::io::Write;
    use std::process::Stdio;

    let sandbox = Sandbox::new();
    sandbox.run("build sobel-batch --solution reference --target-cpu native -o job.bundle").code(0);
    let mut command = sandbox.command("__map sobel-batch --track=cpu");
    let mut task = command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    let (mut records, process) = (task.stdin.take().unwrap(), format!("/proc/{}", task.id()));
    let image = [&b"P5 1000 1000 255\n"[..], &[7; 1_000_000]].concat();
    let record = [&b"\0\0\0\x05a.pgm"[..], &(image.len() as u32).to_be_bytes(), &image].concat();
    let mut peak_after = |images: usize| {
        (0..images).for_each(|_| records.write_all(&record).unwrap());
        let read = |file: &str| std::fs::read_to_string(file).unwrap();
        let peak = |status: String| -> u64 {
            status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
        };
        let solution = read(&format!("{process}/task/{}/children", task.id()));
        peak(read(&format!("{process}/status"))) + peak(read(&format!("/proc/{}/status", solution.trim())))
    };
    let [early, late] = [200, 400].map(&mut peak_after);
    assert!(late < early + 100_000, "{early} kB after 200 MB, and {late} kB after 600 MB");
    drop(records);
    assert!(task.wait().unwrap().success());
}
