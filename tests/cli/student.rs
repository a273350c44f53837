//! The student's loop: `init`, `list`, `check --watch`, `hint`, `reset` and `submit`.

use assert_cmd::assert::OutputAssertExt;

use crate::support::{AssertExt, Background, Sandbox, shipped, without_measures};

#[test]
fn a_new_folder_holds_stubs_that_are_not_started_and_no_solution() {
    let sandbox = Sandbox::new();
    let made = sandbox.run("init labs nbody sobel").code(0).stdout_text();
    insta::assert_snapshot!(made + &sandbox.run("check --dir labs").code(1).stdout_text());
    let mut files: Vec<_> =
        sandbox.path("labs/sobel").read_dir().unwrap().map(|file| file.unwrap().file_name()).collect();
    files.sort();
    assert_eq!(files, ["Cargo.toml", "README.md", "cpu.rs", "gpu.rs", "kernel.cu", "lib.rs", "tests.rs"]);
}

#[test]
fn init_again_brings_back_what_is_missing_and_changes_no_work() {
    let sandbox = Sandbox::student();
    std::fs::remove_file(sandbox.write("sobel/cpu.rs", "mine").path("sobel/kernel.cu")).unwrap();
    assert_eq!(
        sandbox.run("init . nbody sobel --json").code(0).json()["written"],
        serde_json::json!(["sobel/kernel.cu"])
    );
    assert_eq!(sandbox.read("sobel/cpu.rs"), "mine");
}

#[test]
fn with_no_lab_named_a_track_or_a_case_picks_the_labs_that_have_it() {
    let sandbox = Sandbox::new();
    sandbox.run("init . mpi-sobel nbody sobel").code(0);
    let labs = |flags: &str| {
        let report = sandbox.run(&format!("check {flags} --json")).code(1).json();
        report["labs"].as_array().unwrap().iter().map(|lab| lab["lab"].clone()).collect::<Vec<_>>()
    };
    assert_eq!(labs("--track cpu"), ["nbody", "sobel"]);
    assert_eq!(labs("--case two-bodies"), ["nbody"]);
    sandbox.run("check --case absent").code(2);
    sandbox.run("check mpi-sobel sobel --track cpu").code(2);
}

#[test]
fn the_folder_is_a_cargo_project_whose_test_is_the_worked_example() {
    let sandbox = Sandbox::new();
    sandbox.run("init . nbody sobel").code(0);
    let target = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("student");
    sandbox.write("Cargo.lock", shipped("Cargo.lock"));
    let test = || {
        let mut cargo = sandbox.program(env!("CARGO"));
        cargo
            .args(["test", "--offline"])
            .env("CARGO_TARGET_DIR", &target)
            .current_dir(sandbox.path(""))
            .assert()
    };
    let stubs = test().code(101);
    assert!(
        stubs.stdout_text().contains("not yet implemented") && !stubs.stderr_text().contains("warning"),
        "{stubs:?}"
    );
    sandbox.copy("labs/nbody/solution/01-plain", "nbody").copy("labs/sobel/solution/01-plain", "sobel");
    let solved = test().code(0).stdout_text();
    for name in ["the_handouts_worked_example", "the_same_on_the_simulator"] {
        assert_eq!(solved.matches(&format!("{name} ... ok")).count(), 2, "{solved}");
    }

    // The answer stays right, and the simulator's finding fails the test. Pinned memory works as under the grader.
    sandbox.copy("tests/desk/rust", "sobel").edit("sobel/kernel.cu", " || y >= height", " || y > height");
    let pinned = "#[test]
        fn pinned() {
            let (from, mut to) = ([1, 2, 3], [0; 3]);
            parlab_api::gpu::on_simulator(|gpu| {
                let (stream, from, mut to) = (gpu.default_stream(), gpu.pin(&from)?, gpu.pin_mut(&mut to)?);
                let mut on_gpu = stream.alloc::<i32>(3)?;
                stream.memcpy_htod_async(from.slice(..), &mut on_gpu)?;
                stream.memcpy_dtoh_async(&on_gpu, to.slice_mut(..))
            });
            assert_eq!(to, from);
        }";
    sandbox.write("sobel/tests.rs", sandbox.read("sobel/tests.rs") + pinned);
    let said = test().code(101).stdout_text();
    for words in ["the_same_on_the_simulator ... FAILED", "kernel.cu:13: thread (0, 3)", "pinned ... ok"] {
        assert!(said.contains(words), "{said}");
    }
}

#[test]
fn list_names_a_labs_cases_and_solutions() {
    let listed = Sandbox::new().run("list sobel --json").code(0).json();
    let lab = &listed["labs"][0];
    assert_eq!((&lab["cases"][0], &lab["tracks"][1]["rungs"][0]), (&"one-pixel".into(), &"01-plain".into()));
}

#[test]
fn sources_saved_on_windows_pass_and_commands_work_inside_a_labs_folder() {
    let sandbox = Sandbox::student();
    for file in ["cpu.rs", "kernel.cu"] {
        let text = format!(
            "\u{feff}{}",
            shipped(&format!("labs/sobel/solution/01-plain/{file}")).replace('\n', "\r\n")
        );
        sandbox.write(
            &format!("sobel/{file}"),
            text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
        );
    }
    let ran = sandbox.command("check --case primes --json").current_dir(sandbox.path("sobel")).assert();
    assert_eq!(ran.code(0).json()["labs"].as_array().unwrap().len(), 1);
}

#[test]
fn prints_appear_with_their_case_as_text_and_colour_respects_pipes() {
    let print = "    if width == 17 { println!(\"seen \\x1b[2J{height}\"); }\n    output.par_chunks_mut";
    let sandbox = Sandbox::plain_but("sobel", "cpu.rs", "    output.par_chunks_mut", print);
    sandbox.edit(
        "sobel/kernel.cu",
        "    int left",
        "    if (width == 33 && x + y == 0) printf(\"%d rows\\n\", height);\n    int left",
    );
    insta::assert_snapshot!(sandbox.run("check").code(0).stdout_text());
    let coloured = |no_colour: &str| {
        let mut command = sandbox.command("check --track cpu --case primes");
        command.env("CLICOLOR_FORCE", "1").env("NO_COLOR", no_colour).assert().stdout_text().contains('\x1b')
    };
    assert_eq!((coloured(""), coloured("1")), (true, false));
}

#[test]
fn watch_loses_no_save_not_even_one_made_during_a_check() {
    let sandbox = Sandbox::new();
    // This solution says that it is running, and then waits until it is let go.
    let running = sandbox.path("running");
    let go = sandbox.path("go");
    let waiting = format!(
        "pub fn sobel(_: &[u8], _: &mut [u8], _: usize, _: usize) {{
            std::fs::write({running:?}, \"\").unwrap();
            while !std::path::Path::new({go:?}).exists() {{ std::thread::yield_now() }}
        }}"
    );
    sandbox.write("sobel/cpu.rs", waiting);
    let mut watcher = Background::start(&mut sandbox.command("check --watch --track cpu --case primes"));
    let verdicts = |watcher: &Background| -> Vec<String> {
        let verdict =
            |line: &str| Some(line.strip_prefix("sobel  cpu")?.trim_start().split_once(' ')?.0.to_owned());
        watcher.stdout_text().lines().filter_map(verdict).collect()
    };
    watcher.wait_until("the solution runs", |_| running.exists());
    sandbox.copy("labs/sobel/solution/01-plain/cpu.rs", "sobel/cpu.rs").write("go", "");
    watcher.wait_until("the save is checked", |watcher| verdicts(watcher).len() >= 2);
    // As many editors save: to another name, and then a rename.
    std::fs::rename(sandbox.write("new", "fn").path("new"), sandbox.path("sobel/cpu.rs")).unwrap();
    watcher.wait_until("the rename is checked", |watcher| verdicts(watcher).len() >= 3);
    assert_eq!(verdicts(&watcher), ["wrong", "passed", "build"]);
}

#[test]
fn hints_fit_the_work_and_grow_stronger() {
    let sandbox = Sandbox::new();
    sandbox.run("init . sobel").code(0);
    let mut told = vec![sandbox.run("hint").code(0).stdout_text(), sandbox.run("hint").stdout_text()];
    told.push(sandbox.copy("labs/sobel/mistakes/zero-border", "sobel").run("hint").stdout_text());
    told.push(
        sandbox.copy("labs/sobel/solution/01-plain", "sobel").run("hint sobel --track cpu").stdout_text(),
    );
    insta::assert_snapshot!(told.join("--\n"));
}

#[test]
fn every_reset_keeps_a_backup_of_its_own() {
    let sandbox = Sandbox::student();
    sandbox.write("sobel/kernel.cu", "kept");
    for (number, work) in [(1, "first"), (2, "second")] {
        sandbox.write("sobel/cpu.rs", work).run("reset sobel --track cpu").code(0);
        assert_eq!(sandbox.read(&format!(".parlab/backups/sobel-{number}/cpu.rs")), work);
    }
    assert_eq!(sandbox.read(".parlab/backups/sobel-1/cpu.rs"), "first");
    assert_eq!(
        (sandbox.read("sobel/cpu.rs"), sandbox.read("sobel/kernel.cu")),
        (shipped("labs/sobel/stub/cpu.rs"), "kept".into())
    );
}

#[test]
fn submit_packs_only_the_graded_files_and_previews_the_score() {
    let sandbox = Sandbox::student();
    sandbox.copy("labs/sobel/solution/01-plain/cpu.rs", "sobel/cpu.rs").write("sobel/notes.txt", "private");
    let ran = sandbox.run("submit sobel --correctness-only").code(1);
    insta::assert_snapshot!(
        ran.stderr_text()[ran.stderr_text().find("Packed").unwrap()..].lines().next().unwrap().to_owned()
            + "\n"
            + &without_measures(&ran.stdout_text())
    );
    let archive = zip::ZipArchive::new(std::fs::File::open(sandbox.path("sobel.zip")).unwrap()).unwrap();
    let names: Vec<_> = archive.file_names().collect();
    assert_eq!(names, ["parlab-submission.json", "sobel/cpu.rs", "sobel/gpu.rs", "sobel/kernel.cu"]);
}

#[test]
fn a_folder_from_a_later_release_is_refused() {
    let sandbox = Sandbox::student();
    assert!(
        sandbox
            .write(".parlab/folder.toml", "format = 99")
            .run("check")
            .code(2)
            .error()
            .contains("update parlab")
    );
}
