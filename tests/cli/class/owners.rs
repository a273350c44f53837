//! Whose work it is: groups, anonymous downloads, namesakes and small later downloads.

use super::*;

const CANVAS_ROSTER: &str = "Student,ID,SIS User ID,Section\n    Points Possible,,,\n\"Aa, One\",501,9001,S1\n\
                             \"Bb, Two\",502,9002,S1\n\"Cc, Three\",503,9003,S1\n\"Dd, Four\",504,9004,S1\n";

fn with_roster() -> String {
    format!("{GRADE_ZIP} --roster roster.csv")
}

#[test]
fn canvas_partners_have_no_mark_until_their_groups_are_known() {
    let sandbox = classroom();
    sandbox.write("class.zip", download(&["mon_1_501_7001_cpu.rs"], &["tue_1_503_7002_cpu.rs"]));
    sandbox.write("roster.csv", CANVAS_ROSTER);
    let class = held(&sandbox, &with_roster());
    assert_eq!(marks(&class), "501 30, 502 -, 503 0, 504 -");
    insta::assert_snapshot!(reasons(&class));

    sandbox.write(
        "teams.csv",
        "ID,Name,Team\n501,One Aa,Mon_1\n502,Two Bb,Tue_1\n503,Three Cc,Tue_1\n504,Four Dd,Mon_1\n",
    );
    assert_eq!(
        marks(&graded(&sandbox, "class rescore out --roster teams.csv")),
        "501 30, 502 0, 503 0, 504 30"
    );

    add_to_course(&sandbox, "groups = { a = [\"501\", \"502\"], b = [\"503\", \"504\"] }");
    let class = graded(&sandbox, "class rescore out");
    assert_eq!(marks(&class), "501 30, 502 30, 503 0, 504 0");
    assert!(!class.to_string().contains("like_classmate"), "partners are no copies of each other");
}

#[test]
fn a_moodle_groups_number_is_no_participants() {
    let sandbox = classroom();
    let passing = ["Alpha_13_assignsubmission_file/cpu.rs", "Default group_assignsubmission_file/cpu.rs"];
    sandbox.write("class.zip", download(&passing, &["Beta_11_assignsubmission_file/cpu.rs"]));
    assert_eq!(marks(&graded(&sandbox, GRADE_ZIP)), "11 0, 13 30, Default group 30");
    sandbox.write(
        "sheet.csv",
        "Identifier,Full name,Group,Grade\nParticipant 11,One Aa,Alpha,\nParticipant 12,Two Bb,Alpha,\n\
         Participant 13,Three Cc,Beta,\nParticipant 14,Four Dd,Default group,\n",
    );
    assert_eq!(
        marks(&graded(&sandbox, "class rescore out --worksheet sheet.csv")),
        "11 30, 12 30, 13 0, 14 30"
    );
    assert_eq!(std::fs::read_dir(sandbox.path("out/feedback")).unwrap().count(), 4);
}

#[test]
fn an_anonymous_download_gives_no_zeros_and_the_named_one_takes_its_place() {
    let sandbox = classroom();
    sandbox.write("class.zip", download(&["anon_7xQp2_7001_cpu.rs"], &["LATE_anon_Kd83a_7002_cpu.rs"]));
    sandbox.write("roster.csv", CANVAS_ROSTER);
    let class = held(&sandbox, &with_roster());
    assert_eq!(marks(&class), "501 -, 502 -, 503 -, 504 -, 7xQp2 30, Kd83a 0");
    assert!(reasons(&class).contains("post the grades") && !sandbox.path("out/canvas.csv").exists());

    sandbox.write("class.zip", download(&["aaone_501_7001_cpu.rs"], &["bbtwo_LATE_502_7002_cpu.rs"]));
    assert_eq!(
        marks(&without_rust(&sandbox, &format!("{GRADE_ZIP} --json")).code(0).json()),
        "501 30, 502 0, 503 0, 504 0"
    );
}

#[test]
fn a_name_never_matches_against_an_id_that_differs() {
    let sandbox = classroom();
    let submitter = |number, name, id| {
        format!(
            "submission_{number}:\n  :submitters:\n  - :name: {name}\n    :sid: '{id}'\n    :email: {id}@example.org\n"
        )
    };
    let metadata = submitter(1, "Jane Doe", "77") + &submitter(2, "Max Roe", "2");
    let right = right();
    let entries = [
        ("submission_1/cpu.rs", &right),
        ("submission_2/cpu.rs", &right),
        ("submission_metadata.yml", &metadata),
    ];
    sandbox.write("class.zip", zip(&entries.map(|(path, text)| (path, text.as_bytes()))));
    sandbox.write("roster.csv", "id,name\n1,Jane Doe\n2,Max Roe\n3,Al Poe\n");
    let class = held(&sandbox, &with_roster());
    assert_eq!(marks(&class), "1 -, 2 30, 3 0, 77 30");
    assert!(reasons(&class).contains("has the same name and another id"));
}

#[test]
fn a_small_later_download_invents_nobody() {
    let sandbox = classroom();
    sandbox.write("class/ada/cpu.rs", right()).write("class/bo/cpu.rs", wrong());
    graded(&sandbox, GRADE);
    sandbox.write("class.zip", download(&["late/bo/cpu.rs"], &[]));
    assert_eq!(marks(&graded(&sandbox, GRADE_ZIP)), "ada 30, bo 30");
    sandbox.write("later/cy/part1/cpu.rs", right()).write("later/cy/report/notes.txt", "");
    assert_eq!(
        marks(&graded(&sandbox, &edited(GRADE, "grade class", "grade later"))),
        "ada 30, bo 30, cy 30"
    );

    sandbox.write("class.zip", download(&["di/final/cpu.rs"], &[]));
    insta::assert_snapshot!(sandbox.run(GRADE_ZIP).code(2).error());
    sandbox.write("roster.csv", "id\nada\nbo\ncy\ndi\n");
    assert_eq!(marks(&graded(&sandbox, &with_roster())), "ada 30, bo 30, cy 30, di 30");
}

#[test]
fn a_rosters_open_quote_is_refused_and_its_empty_columns_take_no_memory() {
    let sandbox = classroom();
    sandbox.write("class/ada/cpu.rs", right()).write("roster.csv", "id,name\nada,Ada\nbo,\"Bo\ncy,Cy\n");
    assert!(
        sandbox.run(&format!("{GRADE} --roster roster.csv")).code(2).error().contains("line 3 opens a quote")
    );

    graded(&sandbox, GRADE);
    // A string for each cell would take 800 MB.
    let row = |id: &str| format!("{id}{}\n", ",".repeat(16_383));
    sandbox.write("roster.csv", row("id") + &row("ada") + &row("bo").repeat(2000));
    let mut limited = sandbox.program("sh");
    limited.args(["-c", "ulimit -d 300000; \"$PARLAB\" class rescore out --roster roster.csv --json"]);
    assert_eq!(marks(&limited.assert().code(0).json()), "ada 30, bo 0");
}

#[test]
fn a_column_of_teams_is_doubted_where_it_does_not_read_like_one() {
    let sandbox = classroom();
    sandbox.write("class.zip", download(&["a/cpu.rs", "c/cpu.rs", "e/cpu.rs"], &[]));
    sandbox
        .write("roster.csv", "id,section,team\na,X,N/A\nb,X,N/A\nc,X,0\nd,X,0\ne,X,1\nf,X,1\ng,Y,1\nh,Y,1\n");
    assert_eq!(marks(&held(&sandbox, &with_roster())), "a 30, b 0, c 30, d -, e 30, f -, g -, h -");
    add_to_course(&sandbox, "groups = \"team\"");
    assert_eq!(
        marks(&graded(&sandbox, "class rescore out")),
        "a 30, b 0, c 30, d 30, e 30, f 30, g 30, h 30"
    );
}

#[test]
fn a_group_shares_an_extension_and_an_outdated_list_of_groups_gives_no_marks() {
    let sandbox = classroom();
    sandbox.write("class.zip", download(&["pair1_LATE_501_7001_cpu.rs", "pair2_LATE_503_7002_cpu.rs"], &[]));
    sandbox
        .write("roster.csv", CANVAS_ROSTER)
        .write("times.csv", "id,time\n501,2030-01-22 10:00\n503,2030-01-22 10:00\n");
    add_to_course(
        &sandbox,
        "due = 2030-01-20T23:59:00Z\nlate = { percent_per_day = 10, canvas_deducts = false }\n\
         groups = { pair1 = [\"501\", \"502\"], pair2 = [\"503\", \"504\"] }\n\
         students.502.due = 2030-01-21T23:59:00Z\nstudents.pair2.on_time = true\nstudents.503.take = [\"cpu.rs\"]",
    );
    let class = graded(&sandbox, &format!("{} --times times.csv", with_roster()));
    assert_eq!(marks(&class), "501 27, 502 27, 503 30, 504 30");

    sandbox.write("class.zip", download(&[], &["pair2_502_7003_cpu.rs"]));
    let class = held(&sandbox, GRADE_ZIP);
    assert_eq!(marks(&class), "501 -, 502 -, 503 -, 504 -");
    assert!(reasons(&class).contains("handed in for the group pair2, and is not listed in it"));
}

#[test]
fn a_folder_that_is_renamed_takes_its_work_along() {
    let sandbox = classroom();
    sandbox
        .write("class/bo/cpu.rs", right())
        .write("class/cy/cpu.rs", wrong())
        .write("roster.csv", "id\nada\nbo\ncy\n");
    assert_eq!(marks(&graded(&sandbox, &format!("{GRADE} --roster roster.csv"))), "ada 0, bo 30, cy 0");
    std::fs::rename(sandbox.path("class/bo"), sandbox.path("class/ada")).unwrap();
    assert_eq!(marks(&graded(&sandbox, GRADE)), "ada 30, bo 0, cy 0");
}

#[test]
fn work_that_needs_grading_on_blackboard_is_not_missing() {
    let sandbox = classroom();
    sandbox.write("class.zip", download(&["Lab_aa_attempt_2030-01-20-10-00-00_cpu.rs"], &[]));
    sandbox.write(
        "roster.csv",
        "Username,sobel [Total Pts: 10 Score] |44\naa,Needs Grading\nbb,Needs Grading\ncc,\n",
    );
    assert_eq!(marks(&held(&sandbox, &with_roster())), "aa 30, bb -, cc 0");
    assert_eq!(sandbox.read("out/blackboard.csv"), "Username,sobel [Total Pts: 10 Score] |44\naa,10\ncc,0\n");
}
