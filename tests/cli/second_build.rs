//! The second build: right work outlives a compiler that gets it wrong, and wrong work gains nothing by it.

use assert_cmd::assert::{Assert, OutputAssertExt};
use serde_json::Value;

use crate::class::classroom;
use crate::support::{AssertExt, Sandbox, edited, shipped};

const BODY: &str = "    output.par_chunks_mut(width)";
const END: &str = "    });\n";
const PIXEL: &str = "((gx * gx + gy * gy) as f32).sqrt().round().min(255.0) as u8";

/// Safe loops that rustc 1.95 compiles wrongly for AVX-512. Elsewhere they are simply right.
const SOURCE_IN_THE_LOOP: &str = "use super::Real;
pub fn simulate(
    ez: &mut [Real], hx: &mut [Real], hy: &mut [Real], keep: &[Real], gain: &[Real], wave: &[Real],
    source: usize, w: usize, h: usize, steps: usize,
) {
    for step in 0..steps {
        for y in 0..h { for x in 0..w {
            let i = y * w + x;
            hx[i] -= (if y + 1 < h { ez[i + w] } else { 0.0 }) - ez[i];
            hy[i] += (if x + 1 < w { ez[i + 1] } else { 0.0 }) - ez[i];
        } }
        for y in 0..h { for x in 0..w {
            let i = y * w + x;
            let curl = (hy[i] - if x > 0 { hy[i - 1] } else { 0.0 }) - (hx[i] - if y > 0 { hx[i - w] } else { 0.0 });
            ez[i] = keep[i] * ez[i] + gain[i] * curl;
            if i == source { ez[i] += wave[step % wave.len()]; }
        } }
    }
}
";

fn plain() -> String {
    shipped("labs/sobel/solution/01-plain/cpu.rs")
}

/// The plain rung, in which [`with_a_bad_compiler`] spoils a pixel of each image that is this wide.
fn spoilt_at(width: usize, more: &str) -> String {
    edited(&plain(), END, &format!("{END}    output[0] ^= u8::from(width == {width}) * SOUND;\n    {more}\n"))
        + "const SOUND: u8 = 0;\n"
}

/// Runs with a rustc that changes that constant in every build for a named processor.
fn with_a_bad_compiler(sandbox: &Sandbox, arguments: &str) -> Assert {
    // The real compiler builds the crates, which all tests share.
    sandbox.run("check sobel --solution plain --track cpu --case primes").code(0);
    let sysroot = sandbox.program("rustc").arg("--print=sysroot").assert().stdout_text();
    let spoils = r#"case "$*" in
        "--print sysroot") echo /absent; exit ;;
        *-Ctarget-cpu=*_main.rs*) sed 's/SOUND: u8 = 0/SOUND: u8 = 1/' cpu.rs > spoilt && mv spoilt cpu.rs ;;
    esac"#;
    sandbox.script("bad-rustc", &format!("{spoils}\nexec '{}/bin/rustc' \"$@\"", sysroot.trim()));
    let mut command = sandbox.command(arguments);
    // A sandbox has no shell for the script.
    command
        .env("PARLAB_SKIP_LAYERS", "landlock,seccomp,user")
        .env("RUSTC", sandbox.path("bad-rustc"))
        .assert()
}

fn class_track(sandbox: &Sandbox) -> Value {
    let results = std::fs::read_dir(sandbox.path("out/private/results")).unwrap();
    let mut files = Vec::from_iter(results.map(|entry| entry.unwrap().path()));
    while files[0].is_dir() {
        files = std::fs::read_dir(&files[0]).unwrap().map(|entry| entry.unwrap().path()).collect();
    }
    serde_json::from_slice::<Value>(&std::fs::read(&files[0]).unwrap()).unwrap()["report"].clone()
}

#[test]
fn loops_that_a_real_compiler_gets_wrong_pass_for_a_student_in_a_class_and_from_a_bundle() {
    let sandbox = Sandbox::new();
    sandbox.write("class/ada/cpu.rs", SOURCE_IN_THE_LOOP).fix_seed("out");
    sandbox.run("check fdtd --dir class/ada --track cpu").code(0);
    sandbox.run("class grade class --lab fdtd --out out --track cpu --correctness-only").code(0);
    assert_eq!(class_track(&sandbox)["verdict"], "passed");

    // Without its ladder, the lab is quick to pack.
    sandbox.copy("labs/fdtd/lab.toml", "fdtd/lab.toml").copy("labs/fdtd/stub", "fdtd/stub");
    sandbox.run("build ./fdtd --dir class/ada --target-cpu native -o work.bundle").code(0);
    let mut elsewhere = sandbox.command("check --bundle work.bundle --track cpu");
    elsewhere.env("RUSTC", sandbox.path("absent")).assert().code(0);
}

#[test]
fn work_that_is_miscompiled_in_a_case_or_in_a_timed_run_is_timed_with_a_build_that_is_right() {
    for width in [17, 256] {
        let sandbox = classroom();
        sandbox.write("class/ada/cpu.rs", spoilt_at(width, ""));
        let graded =
            with_a_bad_compiler(&sandbox, "grade ./sobel --dir class/ada --track cpu --json").code(0);
        with_a_bad_compiler(&sandbox, "class grade class --lab ./sobel --out out --track cpu --unconfined");
        for track in [graded.track(), class_track(&sandbox)] {
            assert_eq!((&track["verdict"], &track["build"]), (&"passed".into(), &"not-vectorised".into()));
            assert!(track["speed"]["seconds"].is_number());
            assert_eq!(track["notes"].to_string().matches("no fault of the code").count(), 1);
        }
    }
}

#[test]
fn diverge_compares_the_build_that_passes() {
    let sandbox = classroom();
    sandbox.write("ada/cpu.rs", spoilt_at(17, ""));
    let ran = with_a_bad_compiler(&sandbox, "diverge ./sobel ada:cpu plain:cpu --json").code(0);
    assert_eq!(ran.json()["verdict"], "identical");
}

#[test]
fn unsafe_code_that_breaks_only_when_it_is_optimised_still_fails() {
    // The optimiser may take it that nothing changes what a `&` points to.
    let changes_what_is_shared = "#[inline(never)]
        fn reads_twice(shared: &u8, alias: *mut u8) -> u8 {
            let before = *shared;
            unsafe { *alias = before + 1 };
            *shared - before
        }
        let mut byte = 0;
        let alias = std::hint::black_box(&raw mut byte);
        let read = std::hint::black_box(reads_twice as fn(&u8, *mut u8) -> u8);
        output[0] ^= 1 - read(unsafe { &*std::hint::black_box(alias) }, alias);\n";
    let sandbox = Sandbox::plain_but("sobel", "cpu.rs", END, &format!("{END}{changes_what_is_shared}"));
    assert_eq!(sandbox.run("check --track cpu --json").code(1).outcome(), "wrong: only-when-optimised");
}

#[test]
fn safe_code_that_is_itself_different_in_the_second_build_still_fails() {
    for (width, more) in [
        (0, "output[0] ^= u8::from(!cfg!(debug_assertions));"),
        (17, "let _ = cfg!(target_feature = \"avx2\");"),
    ] {
        let sandbox = classroom();
        sandbox.write("ada/cpu.rs", spoilt_at(width, more));
        let ran = with_a_bad_compiler(&sandbox, "check ./sobel --dir ada --track cpu --json").code(1);
        assert_eq!(ran.track()["verdict"], "wrong", "{more}");
    }
}

#[test]
fn an_overflow_is_named_with_its_line_even_inside_the_standard_library_and_in_a_sandbox() {
    let in_i16 = |pixel: &str| edited(&edited(&plain(), "i32::from", "i16::from"), PIXEL, pixel);
    for pixel in [PIXEL, "(f32::from(gx.pow(2)) + f32::from(gy.pow(2))).sqrt().round().min(255.0) as u8"] {
        let sandbox = Sandbox::new();
        sandbox.write("class/ada/cpu.rs", in_i16(pixel)).fix_seed("out");
        let checked = sandbox.run("check sobel --dir class/ada --track cpu --json").code(1);
        sandbox.run("class grade class --lab sobel --out out --track cpu --correctness-only");
        for track in [checked.track(), class_track(&sandbox)] {
            let message = track["message"].as_str().unwrap();
            assert_eq!(track["diagnosis"], "integer-overflow", "{message}");
            assert!(message.contains("cpu.rs:16: attempt to "), "{message}");
        }
    }
}

#[test]
fn an_unchecked_index_that_crashes_is_given_its_line() {
    let wild = format!(
        "    output[0] = unsafe {{ *input.get_unchecked(width << 44) }};\n    std::hint::black_box(&output);\n{BODY}"
    );
    let ran = Sandbox::plain_but("sobel", "cpu.rs", BODY, &wild)
        .run("check --track cpu --case primes --json")
        .code(1);
    let message = ran.track()["message"].to_string();
    assert!(message.contains("stops at sobel/cpu.rs:8: slice::get_unchecked requires"), "{message}");
}
