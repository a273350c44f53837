//! `parlab status`.

use assert_cmd::assert::OutputAssertExt;

use super::{in_modules, student};
use crate::support::{AssertExt, Sandbox};

#[test]
fn status_leads_from_the_stub_to_the_upload_and_knows_what_has_changed() {
    let sandbox = Sandbox::new();
    sandbox.run("status").code(2);
    sandbox.run("init . sobel reduce").code(0);
    let mut told = Vec::new();
    let mut after =
        |what: &str| told.push(format!("## {what}\n{}", sandbox.run("status").code(0).stdout_text()));
    after("init");
    in_modules(&sandbox);
    sandbox.run("check sobel --track cpu --case primes").code(0);
    after("one case passes");
    sandbox.run("check sobel --track cpu").code(0);
    sandbox
        .edit("sobel/device/border.cuh", " - 1)", ")")
        .run("check sobel --track gpu --case one-pixel")
        .code(1);
    after("one track passes, and one fails");
    sandbox.edit("sobel/device/border.cuh", "place, size)", "place, size - 1)").edit(
        "sobel/window/border.rs",
        "pub fn",
        "#[inline]\npub fn",
    );
    std::fs::remove_file(sandbox.path("reduce/kernel.cu")).unwrap();
    after("helpers are edited, and a file is lost");
    insta::assert_snapshot!(told.join("\n"));
}

#[test]
fn status_keeps_the_points_of_a_grading_until_the_files_change() {
    let sandbox = student("c");
    let cpu = || {
        let status = sandbox.command("status --json").current_dir(sandbox.path("sobel/inc")).assert();
        status.code(0).json()["labs"][0]["tracks"][0].clone()
    };
    let score = &sandbox.run("submit --track cpu --correctness-only --json").code(0).track()["score"];
    sandbox.run("check --track cpu").code(0);
    let packed = cpu();
    assert_eq!([&packed["earned"], &packed["withheld"]], [&score["earned"], &score["withheld"]]);
    assert_eq!(packed["step"], "upload");
    sandbox.edit("sobel/edges.c", "round(", "floor(").run("check --track cpu --case primes").code(1);
    let failed = cpu();
    assert_eq!(
        (&failed["earned"], &failed["packed"], &failed["step"]),
        (&0.0.into(), &false.into(), &"debug".into())
    );
    sandbox.write(".parlab/status/sobel.cpu.json", "{");
    assert!(cpu()["verdict"].is_null());
}
