//! A damaged cache and a cap on memory are never held against a solution.

use std::fs;
use std::path::{Path, PathBuf};

use assert_cmd::assert::OutputAssertExt;

use crate::support::{AssertExt, Sandbox};

const CHECK: &str = "check sobel --track cpu --case primes";

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path())
}

/// Overwrites the middle of `file`, and keeps its size and its date.
fn corrupt(file: &Path) {
    let modified = file.metadata().unwrap().modified().unwrap();
    let mut bytes = fs::read(file).unwrap();
    let length = bytes.len();
    bytes[length / 100..length * 9 / 10].fill(0x55);
    fs::write(file, bytes).unwrap();
    fs::File::open(file).unwrap().set_modified(modified).unwrap();
}

#[test]
fn a_damaged_cache_is_built_again() {
    let sandbox = Sandbox::plain_but("sobel", "cpu.rs", "The definition", "The plain definition");
    sandbox.run(CHECK).code(0);
    let shared = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache/crates");
    fs::create_dir(sandbox.path("cache")).unwrap();
    sandbox.program("cp").arg("-Rp").arg(shared).arg("cache").assert().success();
    let passes = || sandbox.command(CHECK).env("PARLAB_CACHE", sandbox.path("cache")).assert().code(0);
    passes();

    let programs = || entries(&sandbox.path("cache/programs")).map(|folder| folder.join("solution"));
    programs().for_each(|program| corrupt(&program));
    passes();
    programs().for_each(|program| fs::write(program, "").unwrap());
    passes();

    let lose: fn(&Path) = |file| fs::remove_file(file).unwrap();
    for (name, damage) in [("libeither", lose), ("libparlab_api", corrupt)] {
        let crates = entries(&sandbox.path("cache/crates"));
        let files = crates.flat_map(|folder| entries(&folder.join("target/release/deps")));
        files.filter(|file| file.to_string_lossy().contains(name)).for_each(|file| damage(&file));
        fs::remove_dir_all(sandbox.path("cache/programs")).unwrap();
        assert!(passes().stderr_text().contains("damaged"), "{name}");
    }
    assert!(!passes().stderr_text().contains("damaged"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_cap_on_memory_convicts_only_work_that_is_wrong() {
    let capped = |sandbox: &Sandbox, megabytes: u32, arguments: &str| {
        let line = format!("ulimit -v {}; exec \"$PARLAB\" {arguments} --json", megabytes << 10);
        // The grader itself has a thread for each core, and is not what this test is about.
        sandbox.program("sh").args(["-c", &line]).env("RAYON_NUM_THREADS", "2").assert()
    };
    let sandbox = Sandbox::plain_but("sobel", "cpu.rs", "The definition", "The plain definition");
    sandbox.run("check sobel --case primes").code(0);
    for megabytes in [300, 768] {
        for track in ["cpu", "gpu"] {
            let outcome = capped(&sandbox, megabytes, &format!("check sobel --track {track}")).outcome();
            assert!(
                ["passed", "machine_fault"].contains(&outcome.as_str()),
                "{megabytes} {track}: {outcome}"
            );
        }
    }

    // rustc itself does not fit, and no earlier run has built this file.
    let unbuilt = format!("The definition in {}", sandbox.path("").display());
    sandbox.edit("sobel/cpu.rs", "The plain definition", &unbuilt);
    assert_eq!(capped(&sandbox, 300, CHECK).code(3).outcome(), "machine_fault");

    // The lab allows this much, and the lab's own solution needs less.
    let table = "    std::hint::black_box(vec![0u8; 900 << 20]);\n    output.par_chunks_mut";
    let hungry = Sandbox::plain_but("sobel", "cpu.rs", "    output.par_chunks_mut", table);
    hungry.run(CHECK).code(0);
    let ran = capped(&hungry, 768, CHECK).code(3);
    assert!(ran.track()["message"].as_str().unwrap().contains("768 MB; raise that with `ulimit -v`"));

    let panics = Sandbox::plain_but("sobel", "cpu.rs", "(y + 1).min(height - 1)", "y + 1");
    assert_eq!(capped(&panics, 16 << 10, CHECK).code(1).outcome(), "crashed: index-out-of-range");
}
