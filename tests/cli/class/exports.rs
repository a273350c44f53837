//! What a platform imports: on its own scale, and over nobody else's mark or comment.

use super::packing::{Entry, system_time};
use super::*;

const HEADER: &str = "Identifier,Full name,Status,Grade,Maximum Grade,Last modified (submission),Last modified (grade),Feedback comments\n";

/// `graded` is a row's grade, the time of that, and its comment.
fn participant(number: u32, name: &str, day: u32, graded: [&str; 3]) -> String {
    let [grade, time, comment] = graded;
    format!(
        "Participant {number},{name},Submitted for grading,{grade},10.00,\"Monday, {day} January 2030, 1:00 PM\",\"{time}\",{comment}\n"
    )
}

const UNGRADED: [&str; 3] = ["", "-", ""];

fn moodle_classroom() -> Sandbox {
    let sandbox = classroom();
    let passing = ["Ada_11_assignsubmission_file/cpu.rs", "Bo_12_assignsubmission_file/cpu.rs"];
    sandbox.write("class.zip", download(&passing, &[]));
    sandbox
}

fn grade_with(sandbox: &Sandbox, rows: &[String]) -> Assert {
    sandbox
        .write("sheet.csv", HEADER.to_owned() + &rows.concat())
        .run(&format!("{GRADE_ZIP} --worksheet sheet.csv --json"))
}

#[test]
fn a_worksheet_keeps_what_others_gave_and_zeroes_no_submission() {
    let sandbox = moodle_classroom();
    let monday = "Monday, 21 January 2030, 9:00 AM";
    let rows = [
        participant(11, "Ada", 20, ["7.50", monday, "Good"]),
        participant(12, "Bo", 20, ["", "-", "See me"]),
        participant(13, "Cy", 20, UNGRADED),
        "Participant 14,Di,No submission,,10.00,-,-,\n".to_owned(),
    ];
    let class = grade_with(&sandbox, &rows).code(1).json();
    assert_eq!(marks(&class), "11 -, 12 30, 13 -, 14 0");
    insta::assert_snapshot!(reasons(&class) + &sandbox.read("out/moodle.csv"));

    held(&sandbox, "class set out 11 --mark 27 --why agreed");
    assert!(sandbox.read("out/moodle.csv").contains("Ada,Submitted for grading,9,10.00"));
}

#[test]
fn a_regrade_arrives_with_a_fresh_worksheet_and_its_times_give_lateness() {
    let sandbox = moodle_classroom();
    add_to_course(&sandbox, "due = 2030-01-20T23:59:00-05:00\nlate.percent_per_day = 10");
    let first =
        grade_with(&sandbox, &[participant(11, "Ada", 20, UNGRADED), participant(12, "Bo", 22, UNGRADED)]);
    assert_eq!(marks(&first.code(0).json()), "11 30, 12 24");
    let uploaded = csv::Reader::from_path(sandbox.path("out/moodle.csv")).unwrap().into_records();
    let comments: Vec<_> = uploaded.map(|row| format!("\"{}\"", &row.unwrap()[7])).collect();

    assert!(
        reasons(&held(&sandbox, "class set out 12 --on-time --why ill"))
            .contains("Download the worksheet again")
    );
    let time = "Tuesday, 29 January 2030, 9:00 AM";
    let fresh = [
        participant(11, "Ada", 20, ["10.00", time, &comments[0]]),
        participant(12, "Bo", 22, ["8.00", time, &comments[1]]),
    ];
    assert_eq!(marks(&grade_with(&sandbox, &fresh).code(0).json()), "11 30, 12 30");
    insta::assert_snapshot!(sandbox.read("out/moodle.csv"));
}

#[test]
fn a_translated_worksheet_gets_a_grade_on_its_own_scale_and_a_comment() {
    let sandbox = moodle_classroom();
    for (header, title, maximum) in [
        ("Identificatie,Volledige naam,Cijfer,Maximaal cijfer,Feedback tekstvak", "Deelnemer", "10"),
        ("Identificador,Nome completo,Avaliação,Nota máxima,Comentários de feedback", "Participante", "20"),
        ("Identificativo,Nome,Valutazione,Valutazione massima,Commenti", "Partecipante ", "100"),
    ] {
        sandbox.write(
            "sheet.csv",
            format!("{header}\n{title}11,Ada,,\"{maximum},00\",\n{title}12,Bo,,\"{maximum},00\",\n"),
        );
        graded(&sandbox, &format!("{GRADE_ZIP} --worksheet sheet.csv"));
        let row = format!("{title}11,Ada,{maximum},\"{maximum},00\",\"cpu track: passed, 30 of 30.\"\n");
        assert!(sandbox.read("out/moodle.csv").contains(&row), "{}", sandbox.read("out/moodle.csv"));
    }
}

#[test]
fn canvas_gets_its_own_scale_and_keeps_the_marks_that_others_gave() {
    let sandbox = classroom();
    sandbox.write("class.zip", download(&["ada_501_7001_cpu.rs", "bo_502_7002_cpu.rs"], &[]));
    let export = |ada| {
        format!(
            "Student,ID,Section,sobel (44)\nPoints Possible,,,20.00\nAda,501,A,{ada}\nBo,502,A,12.00\nCy,503,A,EX\n"
        )
    };
    sandbox.write("roster.csv", export(""));
    assert_eq!(marks(&held(&sandbox, &format!("{GRADE_ZIP} --roster roster.csv"))), "501 30, 502 -, 503 -");
    assert_eq!(sandbox.read("out/canvas.csv"), "Student,ID,Section,sobel (44)\nAda,501,A,20\n");

    sandbox.write("roster.csv", export("20.00"));
    held(&sandbox, "class rescore out --roster roster.csv");
    held(&sandbox, "class set out 501 --adjust -3 --why style");
    assert!(sandbox.read("out/canvas.csv").ends_with("\nAda,501,A,18\n"), "its own mark is replaced");

    // Its mark of 18 arrives, and a person puts the 20 back. That export has only one student.
    for cell in ["18.00", "20.00"] {
        sandbox.write(
            "roster.csv",
            format!("Student,ID,Section,sobel (44)\nPoints Possible,,,20.00\nAda,501,A,{cell}\n"),
        );
        held(&sandbox, "class rescore out --roster roster.csv");
    }
    assert_eq!(sandbox.read("out/canvas.csv"), "Student,ID,Section,sobel (44)\n");

    add_to_course(&sandbox, "assignment = \"Sobel\"");
    assert!(reasons(&held(&sandbox, "class rescore out")).contains("no assignment `Sobel`"));
    assert!(!sandbox.path("out/canvas.csv").exists());
}

#[test]
fn lateness_is_charged_once_on_canvas() {
    let sandbox = classroom();
    sandbox.write("class.zip", download(&["ada_LATE_501_7001_cpu.rs"], &[]));
    add_to_course(&sandbox, "late.percent_per_day = 10");
    let row = || sandbox.read("out/canvas.csv").lines().nth(1).map(str::to_owned);
    assert!(reasons(&held(&sandbox, GRADE_ZIP)).contains("canvas_deducts"));
    assert_eq!(row(), None);
    add_to_course(&sandbox, "late.canvas_deducts = true");
    assert_eq!(marks(&graded(&sandbox, "class rescore out")), "501 27");
    assert_eq!(row().unwrap(), "ada,501,,30");
    graded(sandbox.edit("out/course.toml", "true", "false"), "class rescore out");
    assert_eq!(row().unwrap(), "ada,501,,27");

    sandbox.write("roster.csv", "Student,ID,sobel (4)\nAda,501,29\n");
    assert_eq!(
        marks(&held(&sandbox, "class rescore out --roster roster.csv")),
        "501 -",
        "Canvas did not make that 29"
    );
}

#[test]
fn results_are_private_in_a_folder_that_anyone_may_enter() {
    let sandbox = classroom();
    sandbox.write("class/ada/cpu.rs", right());
    let script = format!(
        "umask 0; chmod 777 out; mkdir term; \"$PARLAB\" {GRADE} >&2 && \"$PARLAB\" class term out >&2 && \
         find out/* term/* -prune \\( -perm -o=r -o -perm -g=r -o -perm -o=x \\)"
    );
    assert_eq!(sandbox.program("sh").args(["-c", &script]).assert().code(0).stdout_text(), "");
}

#[test]
fn a_worksheet_and_a_download_from_different_days_give_no_wrong_mark() {
    // The days of January on which the zip and the worksheet were downloaded, and on which the student handed in.
    for (zipped, saved, submitted, expected) in
        [(23, 23, 22, "11 24"), (19, 23, 22, "11 -"), (23, 19, 18, "11 -")]
    {
        let sandbox = classroom();
        let evening = |day: u64| day * 1440 - 60;
        add_to_course(&sandbox, "due = 2030-01-20T23:59:00Z\nlate.percent_per_day = 10");
        let work = Entry { time: evening(zipped), ..entry("Ada_11_assignsubmission_file/cpu.rs", right()) };
        sandbox.write("class.zip", Archive::Zip.pack(&[work]));
        sandbox.write("sheet.csv", HEADER.to_owned() + &participant(11, "Ada", submitted, UNGRADED));
        std::fs::File::open(sandbox.path("sheet.csv"))
            .unwrap()
            .set_modified(system_time(evening(saved)))
            .unwrap();
        // It is known for a worksheet even as --roster.
        assert_eq!(marks(&sandbox.run(&format!("{GRADE_ZIP} --roster sheet.csv --json")).json()), expected);
    }
}
