//! Nothing leaks: not from the cache, a bundle, a package or a handout. And padding does not hide a copy.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::path::{Path, PathBuf};

use assert_cmd::assert::{Assert, OutputAssertExt};

use crate::support::{AssertExt, Sandbox, shipped, skip};

const GRADE: &str = "class grade class --lab reduce --track cpu --correctness-only --out results";
const WORK: &str =
    "pub fn reduce(values: &[f32], total: &mut [f32]) { total[0] = values[1..].iter().sum(); }";

fn files(path: &Path, may_pass: &dyn Fn(&Path) -> bool) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        _ if path.is_symlink() || !may_pass(path) => Vec::new(),
        Ok(entries) => entries.flat_map(|entry| files(&entry.unwrap().path(), may_pass)).collect(),
        Err(_) => vec![path.to_owned()],
    }
}

/// The files at or below `path` that someone besides their owner could read.
fn exposed(path: &Path) -> Vec<PathBuf> {
    files(path, &|path| path.metadata().unwrap().mode() & if path.is_dir() { 0o011 } else { 0o044 } != 0)
}

/// A sandbox with one student, and a cache that is open to all. Only its crates are the usual cache's.
fn with_open_cache() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("class/ada/cpu.rs", WORK).run("setup").code(0);
    fs::create_dir_all(sandbox.path("cache/programs")).unwrap();
    symlink(Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache/crates"), sandbox.path("cache/crates"))
        .unwrap();
    for folder in ["cache", "cache/programs"] {
        fs::set_permissions(sandbox.path(folder), Permissions::from_mode(0o777)).unwrap();
    }
    sandbox
}

fn run_with_umask(sandbox: &Sandbox, umask: &str, arguments: &str) -> Assert {
    let script = format!("umask {umask}; exec \"$PARLAB\" {arguments}");
    sandbox.program("sh").env("PARLAB_CACHE", sandbox.path("cache")).args(["-c", &script]).assert()
}

#[test]
fn a_cache_that_was_open_is_closed_and_so_are_a_bundle_and_each_package() {
    let sandbox = with_open_cache();
    sandbox.write("cache/programs/earlier/cpu.rs", WORK).write("cache/.tmpLeft/programs/solution", WORK);
    assert_eq!(exposed(&sandbox.path("cache")).len(), 2);
    run_with_umask(&sandbox, "000", GRADE).code(0);
    run_with_umask(&sandbox, "000", "class build class --lab reduce --track cpu --out class.bundle").code(0);
    let mut private = vec!["cache", "class.bundle"];
    if cfg!(all(target_os = "linux", target_arch = "x86_64")) {
        fs::create_dir(sandbox.path("prairielearn")).unwrap();
        for platform in ["gradescope", "autolab", "prairielearn"] {
            run_with_umask(&sandbox, "000", &format!("package {platform} reduce --out {platform}")).code(0);
            private.push(platform);
        }
    }
    for path in private.into_iter().map(|name| sandbox.path(name)) {
        assert!(!files(&path, &|_| true).is_empty());
        assert_eq!(exposed(&path), [] as [PathBuf; 0]);
    }
}

#[test]
fn programs_stay_out_of_another_users_folder_and_run_confined_under_any_umask() {
    if !rustix::process::geteuid().is_root() {
        return skip("the tests are not run as root");
    }
    let sandbox = with_open_cache();
    chown(sandbox.path("cache/programs"), Some(54_321), Some(54_321)).unwrap();
    let class = run_with_umask(&sandbox, "077", &format!("{GRADE} --json")).code(0).json();
    assert_eq!(class["students"][0]["tracks"][0]["verdict"], "wrong");
    assert!(class["confinement"].as_array().unwrap().contains(&"user".into()));
    assert_eq!(fs::read_dir(sandbox.path("cache/programs")).unwrap().count(), 0);
    assert_eq!(exposed(&sandbox.path("cache")), [] as [PathBuf; 0]);
}

#[test]
fn a_handout_takes_only_the_files_that_the_lab_lists() {
    let sandbox = Sandbox::new();
    sandbox.run("lab new mine --from reduce").code(0);
    let strays = [
        "stub/cpu.rs~",
        "stub/kernel.cu.orig",
        "stub/#cpu.rs#",
        "stub/.cpu.rs.swp",
        "stub/cpu copy.rs",
        "stub/old/cpu.rs",
        "baseline/cpu.rs.bak",
        "baseline/fast.rs",
        "baseline/kernel.cu",
        "lab.toml~",
    ];
    for stray in strays {
        sandbox.write(&format!("mine/{stray}"), "the answer is 42");
    }
    insta::assert_snapshot!(sandbox.run("handout mine --with-baseline").code(0).stdout_text());
    let handed_out = files(&sandbox.path("handout"), &|_| true);
    assert!(
        ["mine/tests.rs", "baseline/cpu.rs"]
            .iter()
            .all(|kept| handed_out.iter().any(|path| path.ends_with(kept)))
    );
    for path in handed_out {
        assert!(!String::from_utf8_lossy(&fs::read(&path).unwrap()).contains("is 42"), "{path:?}");
    }
}

#[test]
fn a_handout_warns_of_solutions_that_parlab_ships_until_they_are_the_authors_own() {
    let sandbox = Sandbox::new();
    let warning = |lab: &str, out: &str| {
        let said = sandbox.run(&format!("handout {lab} --out {out} --json")).code(0).stderr_text();
        said.lines().filter(|line| line.contains(" are public")).collect::<String>()
    };
    assert!(warning("sobel", "built-in").starts_with("The solutions of sobel are public"));
    sandbox.run("lab new edges --from sobel").code(0);
    sandbox.edit("edges/baseline/cpu.rs", "[1, 2, 1]", "[3, 10, 3]");
    sandbox.edit("edges/solution/reference/kernel.cu", "{1, 2, 1}", "{3, 10, 3}");
    let said = warning("edges", "changed");
    assert!(
        said.contains("edges's cpu track are public") && said.contains("all of baseline, 01-plain"),
        "{said}"
    );
    assert!(said.contains("edges's gpu track are public"), "{said}");

    for group in ["solution", "variants", "mistakes"] {
        fs::remove_dir_all(sandbox.path("edges").join(group)).unwrap();
    }
    let own = "pub fn sobel(input: &[u8], output: &mut [u8], width: usize, height: usize) {
        for y in 0..height {
            for x in 0..width {
                let below = input[(y + 1) % height * width + x];
                output[y * width + x] = input[y * width + x].abs_diff(below);
            }
        }
    }";
    sandbox.write("edges/baseline/cpu.rs", own).write("edges/solution/reference/cpu.rs", own);
    assert_eq!(warning("edges", "own"), "");
}

#[test]
fn a_padded_copy_of_a_rung_is_flagged() {
    let sandbox = Sandbox::new();
    let copy = shipped("labs/reduce/solution/reference/cpu.rs");
    let table: String = (0..20_000).map(|number| format!("{number},")).collect();
    let functions: String =
        (0..2000).map(|n| format!("pub fn f{n}(x: u32) -> u32 {{ x * {n} + {n} / 3 }}\n")).collect();
    sandbox.write("class/table/cpu.rs", format!("{copy}\npub const TABLE: [u32; 20000] = [{table}];"));
    sandbox.write("class/functions/cpu.rs", format!("{copy}\n{functions}")).write("class/own/cpu.rs", WORK);
    sandbox.run(GRADE).code(0);
    let grades = sandbox.read("results/grades.csv");
    let flagged = grades.lines().filter(|row| row.contains("100% like the lab's solution reference"));
    assert_eq!(flagged.map(|row| row.split(',').next().unwrap()).collect::<Vec<_>>(), ["functions", "table"]);
}
