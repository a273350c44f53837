//! `parlab class term`.

use super::*;

const ROSTER: &str = "ID,Name,Email,Team\n501,Ada,a@example.org,one\n502,Bo,b@example.org,one\n503,Cy,c@example.org,\n504,Di,d@example.org,\n";
const COURSE: &str = "format = 1\nseed = 1\ndue = 2030-01-20T23:59:00Z\nlate = { percent_per_day = 10, canvas_deducts = false }\n";

/// Each hand-in is a student's id, the day of January on which it came, and whether it is right.
fn grade_lab(sandbox: &Sandbox, out: &str, hand_ins: &[(u32, u32, bool)]) {
    let file = |&(id, day, is_right): &(u32, u32, bool)| {
        let name = ["one", "one", "cy", "di"][id as usize - 501];
        entry(
            &format!("{name}{}_{id}_7{id}_cpu.rs", if day > 20 { "_LATE" } else { "" }),
            if is_right { right() } else { wrong() },
        )
    };
    let times: String = hand_ins.iter().map(|(id, day, _)| format!("{id},2030-01-{day} 12:00\n")).collect();
    sandbox.write("class.zip", Archive::Zip.pack(&hand_ins.iter().map(file).collect::<Vec<_>>()));
    sandbox
        .write(&format!("{out}.csv"), format!("id,submitted\n{times}"))
        .write("roster.csv", ROSTER)
        .write(&format!("{out}/course.toml"), COURSE);
    graded(
        sandbox,
        &edited(GRADE_ZIP, "--out out", &format!("--out {out} --roster roster.csv --times {out}.csv")),
    );
}

#[test]
fn three_labs_with_groups_a_report_an_appeal_and_late_days_end_in_one_gradebook() {
    let sandbox = classroom();
    grade_lab(&sandbox, "lab1", &[(501, 22, true), (503, 19, true), (504, 19, true)]);
    grade_lab(&sandbox, "lab2", &[(502, 23, true), (503, 20, false), (504, 20, true)]);
    grade_lab(&sandbox, "lab3", &[(501, 20, true), (503, 21, true)]);
    graded(&sandbox, "class set lab2 503 --mark 15 --why appeal");
    sandbox.write(
        "lab3/course.toml",
        format!("{COURSE}[[part]]\nname = \"report\"\npoints = 10\nfile = \"report.csv\"\n"),
    );
    let term = "class term lab1 lab2 lab3 --weights 1,2,2 --late-days 3";
    assert_eq!(marks(&held(&sandbox, term)), "501 -, 502 -, 503 -, 504 -");
    assert_eq!(sandbox.read("term/canvas.csv"), "Student,ID,Section,Labs\n");

    // The group has 100%, 80% with two days unpaid, and 90%. Cy has 100%, 50% and 100%, and Di 100%, 100% and 0.
    sandbox.write("lab3/report.csv", "id,report\none,6\n503,10\n504,0\n");
    let ran = sandbox.run(term).code(0);
    assert_eq!(
        sandbox.read("term/canvas.csv"),
        "Student,ID,Section,Labs\nAda,501,,88\nBo,502,,88\nCy,503,,80\nDi,504,,60\n"
    );
    insta::assert_snapshot!(ran.stdout_text() + &sandbox.read("term/grades.csv"));
    assert!(sandbox.read("term/term.html").contains("nothing handed in for lab3"));
    assert_eq!(
        marks(&graded(&sandbox, &format!("{term} --drop-lowest 1 --out-of 30"))),
        "501 28, 502 28, 503 30, 504 30"
    );

    // A person has given Cy another mark for the first lab, and excused Di from the third.
    sandbox.write("lab1/course.toml", format!("{COURSE}assignment = \"Lab 1\"\n"));
    sandbox.write("export.csv", "Student,ID,Lab 1 (7)\nAda,501,\nBo,502,\nCy,503,12\nDi,504,\n");
    graded(&sandbox, "class set lab3 504 --excuse --why ill");
    assert!(!sandbox.read("lab3/canvas.csv").contains("504"));
    assert_eq!(
        marks(&held(&sandbox, &format!("{term} --roster export.csv"))),
        "501 88, 502 88, 503 -, 504 100"
    );

    let calls =
        ["lab1 lab2 --weights 1", "lab1 ./lab1", "lab1 --drop-lowest 1", "lab1 --out lab2", "lab1 sobel"];
    insta::assert_snapshot!(
        calls.map(|call| sandbox.run(&format!("class term {call}")).code(2).error()).concat()
    );
}

#[test]
fn moodles_participants_are_joined_by_address_since_each_lab_numbers_them_anew() {
    let sandbox = classroom();
    for (out, [ada, bo]) in [("lab1", [11, 12]), ("lab2", [12, 11])] {
        let path = |name, number| format!("{name}_{number}_assignsubmission_file/cpu.rs");
        sandbox.write("class.zip", download(&[&path("Ada", ada)], &[&path("Bo", bo)])).fix_seed(out);
        let rows = format!("Participant {ada},Ada,a@example.org,\nParticipant {bo},Bo,b@example.org,\n");
        sandbox.write("sheet.csv", format!("Identifier,Full name,Email address,Grade\n{rows}"));
        graded(&sandbox, &edited(GRADE_ZIP, "--out out", &format!("--out {out} --worksheet sheet.csv")));
    }
    graded(&sandbox, "class term lab1 lab2");
    assert_eq!(sandbox.read("term/moodle.csv"), "Email address,Labs\na@example.org,100\nb@example.org,0\n");
    assert!(!sandbox.path("term/canvas.csv").exists());
}

#[test]
fn one_who_is_missing_from_a_lab_without_a_roster_gets_no_zero_for_it() {
    let sandbox = classroom();
    sandbox.write("class/ada/cpu.rs", right()).fix_seed("lab2");
    graded(&sandbox, GRADE);
    graded(sandbox.write("class/bo/cpu.rs", right()), &edited(GRADE, "--out out", "--out lab2"));
    let term = held(&sandbox, "class term out lab2");
    assert_eq!(marks(&term), "ada 100, bo -");
    assert!(reasons(&term).contains("They are not in out"));
}
