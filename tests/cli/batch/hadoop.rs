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
fn results(sandbox: &Sandbox, job: &str) -> Files {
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
    sandbox.script(
        "bin/python3",
        "echo x > hadoop-client-api-3.5.0.jar; tar czf ../p.tar.gz *; rm *; mv ../p.tar.gz .",
    );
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
    assert!(sandbox.contents("cache/hadoop").is_empty());
}
