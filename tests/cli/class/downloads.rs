//! What comes in: each platform's download, and what students put into it.

use std::io::Cursor;

use super::*;

#[test]
fn a_canvas_download_becomes_a_canvas_import() {
    let sandbox = classroom();
    let right = right();
    let wrong = wrong();
    let from_windows: Vec<u8> = format!("\u{feff}{}", right.replace('\n', "\r\n"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let nested = zip(&[
        ("__MACOSX/._cpu.rs", b"junk"),
        ("target/cpu.rs", b"junk"),
        ("in.zip", &zip(&[("labs\\sobel\\cpu.rs", wrong.as_bytes())])),
    ]);
    sandbox.write(
        "class.zip",
        zip(&[
            ("doejane_LATE_12_34_cpu-2.rs", right.as_bytes()),
            ("de_la_cruzjosé_13_35_CPU (1).rs.txt", &from_windows),
            ("roemax_14_36_work.zip", &nested),
            ("poeal_15_37_work.tar-1.gz", &Archive::TarGz.pack(&[entry("sobel/mine.rs", &right)])),
            ("loesam_16_text.html", b"<p>see email</p>"),
            ("moekim_17_38_old.rs", right.as_bytes()),
            ("moekim_17_39_new.rs", wrong.as_bytes()),
            ("notes.txt", b""),
        ]),
    );
    sandbox.write(
        "roster.csv",
        "Student,ID,Section\n    Points Possible,,\n\"Doe, Jane\",12,A\n\"Absent, Ann\",18,B\n",
    );
    let ran = sandbox.run(&format!("{GRADE_ZIP} --roster roster.csv")).code(1);
    insta::assert_snapshot!(format!("{}\n{}", ran.stdout_text(), sandbox.read("out/canvas.csv")));

    sandbox
        .write("out/course.toml", sandbox.read("out/course.toml") + "[students.17]\ntake = [\"old.rs\"]\n");
    let expected =
        ["12 passed late", "13 passed", "14 wrong", "15 passed", "16 skipped", "17 passed", "18 missing"];
    assert_eq!(verdicts(&held(&sandbox, GRADE_ZIP)), expected);
}

#[test]
fn a_moodle_download_fills_in_the_worksheet_and_keeps_its_other_cells() {
    let sandbox = classroom();
    sandbox.write(
        "class.zip",
        zip(&[
            ("Jane Doe_7_assignsubmission_file/cpu.rs", right().as_bytes()),
            ("Max Roe_8_assignsubmission_file_cpu.rs", wrong().as_bytes()),
            ("Not Listed_10_assignsubmission_file_/a/cpu.rs", stub().as_bytes()),
        ]),
    );
    let rows = "Teilnehmer/in7;Jane Doe;;30,00;-;\nTeilnehmer/in8;Max Roe;;30,00;-;\nTeilnehmer/in9;=cmd();;30,00;-;\n";
    sandbox.write("sheet.csv", format!("\u{feff}ID;Vollständiger Name;Bewertung;Bestwertung;Zuletzt geändert (Abgabe);Feedback als Kommentar\n{rows}"));
    let class = graded(&sandbox, &format!("{GRADE_ZIP} --worksheet sheet.csv"));
    assert_eq!(verdicts(&class), ["10 not_started", "7 passed", "8 wrong", "9 missing"]);
    insta::assert_snapshot!(format!("{}\n{}", class["notices"], sandbox.read("out/moodle.csv")));
    assert!(!sandbox.path("out/canvas.csv").exists());
}

#[test]
fn blackboards_last_attempt_counts_and_its_time_decides_lateness() {
    let sandbox = classroom();
    sandbox.write(
        "class.zip",
        zip(&[
            ("Lab_1_j_doe_attempt_2030-01-30-10-00-00_cpu.rs", wrong().as_bytes()),
            ("Lab_1_j_doe_attempt_2030-02-02-10-00-00_cpu.rs", right().as_bytes()),
            ("Lab_1_j_doe_attempt_2030-02-02-10-00-00.txt", b"Name: Jane Doe (j_doe)\n"),
            ("Lab_1_j_roe_attempt_2030-01-31-23-59-00_cpu.rs", right().as_bytes()),
        ]),
    );
    sandbox.write("course.toml", "format = 1\nseed = 1\ndue = 2030-01-31T23:59:00-05:00\n");
    let class = graded(&sandbox, &format!("{GRADE_ZIP} --course course.toml"));
    assert_eq!(verdicts(&class), ["j_doe passed late", "j_roe passed"]);
    assert_eq!(student(&class, "j_doe")["mark"], 30.0, "lateness costs nothing by default");

    sandbox.write("course.toml", sandbox.read("course.toml") + "late = { percent_per_day = 10 }\n");
    assert_eq!(student(&graded(&sandbox, "class rescore out"), "j_doe")["mark"], 24.0);
}

#[test]
fn a_gradescope_group_shares_a_mark_and_is_no_copy_of_itself() {
    let sandbox = classroom();
    let metadata = "---\nsubmission_5:\n  :submitters:\n  - :name: Jane Doe\n    :sid: '007'\n    :email: j@example.org\n  - :name: Max Roe\n    :sid:\n    :email: m@example.org\n  :created_at: 2030-01-31 21:00:00.1 -08:00\n";
    sandbox.write(
        "class.zip",
        zip(&[
            ("assignment_1_export/submission_5/cpu.rs", wrong().as_bytes()),
            ("assignment_1_export/submission_metadata.yml", metadata.as_bytes()),
        ]),
    );
    sandbox.write(
        "course.toml",
        "format = 1\nseed = 1\ndue = 2030-01-31T23:59:00-05:00\n[students.007]\non_time = true\n",
    );
    let class = graded(&sandbox, &format!("{GRADE_ZIP} --course course.toml"));
    assert_eq!(verdicts(&class), ["007 wrong", "m@example.org wrong late"]);
    assert_eq!(student(&class, "007")["tracks"][0]["flags"], serde_json::json!([]));
}

#[test]
fn links_escapes_and_oversized_archives_are_refused_and_stop_nobody_else() {
    let sandbox = classroom();
    let right = right();
    sandbox
        .write("class/fine/cpu.rs", &right)
        .write("elsewhere/cpu.rs", &right)
        .write("class/link/notes.txt", "");
    std::os::unix::fs::symlink(sandbox.path("elsewhere/cpu.rs"), sandbox.path("class/link/cpu.rs")).unwrap();
    sandbox.write("class/escape.zip", zip(&[("../../cpu.rs", right.as_bytes())]));
    sandbox.write(
        "class/deep.zip",
        (0..8).fold(zip(&[("cpu.rs", right.as_bytes())]), |inner, _| zip(&[("a.zip", &inner)])),
    );
    sandbox
        .write("class/huge/cpu.rs", vec![b' '; (1 << 20) + 1])
        .write("class/torn.zip", &zip(&[("cpu.rs", right.as_bytes())])[..100]);
    let class = held(&sandbox, GRADE);
    assert_eq!(marks(&class), "deep -, escape -, fine 30, huge -, link -, torn -");
    let notes = class["students"].as_array().unwrap().iter().map(|student| student["notes"].to_string());
    insta::assert_snapshot!(
        verdicts(&class)
            .iter()
            .zip(notes)
            .map(|(verdict, notes)| format!("{verdict} {notes}\n"))
            .collect::<String>()
    );
}

#[test]
fn the_zip_of_submit_is_read_and_a_later_change_is_noted() {
    let sandbox = classroom();
    let own = Sandbox::student();
    own.write("sobel/cpu.rs", right()).run("submit --track cpu --correctness-only -o work.zip").code(1);
    let packed = std::fs::read(own.path("work.zip")).unwrap();
    sandbox.write("class/packed.zip", &packed);
    zip::ZipArchive::new(Cursor::new(packed)).unwrap().extract(sandbox.path("class/changed")).unwrap();
    sandbox.write("class/changed/sobel/cpu.rs", wrong());
    let class = graded(&sandbox, GRADE);
    assert_eq!(verdicts(&class), ["changed wrong", "packed passed"]);
    assert_eq!(student(&class, "packed")["notes"], serde_json::json!([]));
    assert!(
        student(&class, "changed")["notes"][0].as_str().unwrap().contains("changed after `parlab submit`")
    );
}

#[test]
fn a_wrong_call_names_its_cause_and_runs_nothing() {
    let sandbox = classroom();
    sandbox.write("class/ada/cpu.rs", right()).write("torn.zip", b"PK\x03\x04").write("empty/notes.txt", "");
    sandbox
        .write("mine/grades.csv", "mine")
        .write("names.csv", "name\nAda\n")
        .write("sheet.xlsx", zip(&[("a", b"")]));
    sandbox
        .write("typo.toml", "format = 1\n[points.cpu]\nsped = 3\n")
        .write("minus.toml", "format = 1\nout_of = -1\n");
    sandbox.write("zone.toml", "format = 1\ndue = 2030-01-31T23:59:00\n");
    let with = |flags: &str| format!("{GRADE} {flags}");
    let calls = [
        "class grade torn.zip --lab sobel --out out".to_owned(),
        "class grade empty --lab sobel --out out".to_owned(),
        "class grade class --lab sobel --out mine".to_owned(),
        "class rescore class".to_owned(),
        "class init typo.toml --lab sobel".to_owned(),
        with("--roster names.csv"),
        with("--worksheet sheet.xlsx"),
        with("--course typo.toml"),
        with("--course minus.toml"),
        with("--course zone.toml"),
    ];
    insta::assert_snapshot!(calls.map(|call| sandbox.run(&call).code(2).error()).concat());
    assert!(!sandbox.path("out/private/results").exists());
    assert_eq!(sandbox.read("mine/grades.csv"), "mine");
}
