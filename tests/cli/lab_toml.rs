//! A lab's own `lab.toml`.

use crate::support::{AssertExt, Sandbox, edited, shipped};

#[test]
fn a_fault_is_reported_with_its_line() {
    let edits = [
        ("case_seconds", "case_secs"),
        ("format = 1", "format = 2"),
        ("kind = \"sobel\"", "kind = \"sobol\""),
        ("abs = 0", "abs = nan"),
        ("width = 17,", "widht = 17,"),
        ("width = 17,", "width = 0,"),
        ("name = \"tall\"", "name = \"wide\""),
        ("photos/camera.png", "../camera.png"),
        ("case = \"camera\"", "case = \"camra\""),
        ("files = [\"cpu.rs\"]", "files = [\"../cpu.rs\"]"),
        ("title = \"Edge", "title = Edge"),
    ];
    let sandbox = Sandbox::new();
    let text = shipped("labs/sobel/lab.toml");
    let told = edits.map(|(from, to)| {
        let broken = edited(&text, from, to);
        let error = sandbox.write("lab/lab.toml", &broken).run("list lab").code(2).error();
        let line: usize = error.split("line ").nth(1).unwrap().split(':').next().unwrap().parse().unwrap();
        assert!(broken.lines().nth(line - 1).unwrap().contains(to), "{error}");
        error.replacen(&format!("line {line}"), "line N", 1)
    });
    insta::assert_snapshot!(told.concat());
}

#[test]
fn a_number_out_of_range_is_found_on_its_own_line_in_any_table() {
    let sandbox = Sandbox::new();
    let text = shipped("labs/sobel/lab.toml");
    for (from, to, key) in [
        // The cpu track has this key too, and comes first.
        ("correct = 20", "correct = -20", "correct"),
        ("sectors_over_ideal = 3.0", "sectors_over_ideal = nan", "sectors_over_ideal"),
    ] {
        let ran = sandbox.write("lab/lab.toml", edited(&text, from, to)).run("list lab").code(2);
        assert!(ran.error().contains(&format!("`{key}` must be")) && ran.error().contains(to), "{ran:?}");
    }
}

#[test]
fn a_file_saved_on_windows_reads_like_a_clean_one() {
    let sandbox = Sandbox::new();
    let text = shipped("labs/nbody/lab.toml");
    let clean = sandbox.write("lab/lab.toml", &text).run("list lab --json").code(0).json();
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let wide: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [windows.into_bytes(), wide] {
        assert_eq!(sandbox.write("lab/lab.toml", bytes).run("list lab --json").code(0).json(), clean);
    }
}

#[test]
fn a_flat_tolerance_replaces_the_labs_own() {
    let sandbox = Sandbox::new();
    sandbox.copy("labs/sobel", "lenient").edit("lenient/lab.toml", "abs = 0", "abs = 1");
    sandbox.run("check lenient --solution truncation").code(0);
    sandbox.run("check lenient --solution sum-of-magnitudes").code(1);
}
