//! Drivers that are missing or broken, played by a stand-in library.
#![cfg(target_os = "linux")]

use std::path::Path;
use std::process::Command;

use parlab_cuda::Card;

const IN_CHILD: &str = "PARLAB_TEST_PROBE";
const TEST: &str = "driver::each_broken_driver_is_told_apart_with_its_fix";

/// Builds a `libcuda.so` whose functions all return the code in `STATUS`, and which lacks `without`.
fn build_stand_in(folder: &Path, without: &str) {
    let listed = include_str!("../../src/driver/call.rs").lines();
    let names = listed.filter_map(|line| line.trim().strip_prefix("\"cu")?.strip_suffix("\","));
    let mut source =
        String::from(r#"fn number(name: &str) -> i32 { std::env::var(name).unwrap().parse().unwrap() }"#);
    for name in names.filter(|name| *name != without) {
        let rest = match name {
            "DriverGetVersion" => r#"(version: &mut i32) -> i32 { *version = number("VERSION"); 0 }"#,
            _ => r#"() -> i32 { number("STATUS") }"#,
        };
        source += &format!("\n#[no_mangle] pub extern \"C\" fn cu{name}{rest}");
    }
    std::fs::write(folder.join("cuda.rs"), source).unwrap();
    let built = Command::new("rustc").args(["--crate-type=cdylib", "cuda.rs"]).current_dir(folder).status();
    assert!(built.unwrap().success());
}

/// What `Card::probe` says in a process that finds the stand-in, since a process loads its driver only once.
fn probe(folder: &Path, variables: &[(&str, &str)]) -> String {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", TEST, "--nocapture"]).env(IN_CHILD, "1").env("LD_LIBRARY_PATH", folder);
    command.env_remove("CUDA_VISIBLE_DEVICES").env("VERSION", "13000").envs(variables.iter().copied());
    String::from_utf8(command.output().unwrap().stderr).unwrap()
}

#[test]
fn each_broken_driver_is_told_apart_with_its_fix() {
    if std::env::var_os(IN_CHILD).is_some() {
        return eprintln!("{}", Card::probe().unwrap_err());
    }
    let folder = tempfile::tempdir().unwrap();
    build_stand_in(folder.path(), "");
    let situations: [&[_]; 7] = [
        &[("STATUS", "100")],
        &[("STATUS", "100"), ("CUDA_VISIBLE_DEVICES", "")],
        &[("STATUS", "34")],
        &[("STATUS", "803")],
        &[("STATUS", "46")],
        &[("STATUS", "999")],
        &[("STATUS", "0"), ("VERSION", "11040")],
    ];
    let mut said = situations.map(|variables| probe(folder.path(), variables)).concat();
    build_stand_in(folder.path(), "MemAllocAsync");
    said += &probe(folder.path(), &[("STATUS", "0")]);
    insta::assert_snapshot!(said);
}
