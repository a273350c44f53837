//! Hidden cases, timing, flags, and what is never the student's zero.

use super::*;

const SEED: &str = "8675309123";

#[test]
fn a_hidden_case_decides_the_verdict_and_no_page_for_students_tells_of_it() {
    let sandbox = classroom();
    let prying = right_after("if width > 17 { println!(\"saw {width}\"); panic!(\"saw {width}\") }");
    sandbox
        .write("class/ada/cpu.rs", right())
        .write("class/bo/cpu.rs", prying)
        .write("class/cy/cpu.rs", wrong());
    sandbox.write("secret/unseen.pgm", [b"P5 7919 1 255\n".as_slice(), &[7; 7919]].concat());
    sandbox.write(
        "secret/course.toml",
        format!("format = 1\nseed = {SEED}\n[[hidden]]\nname = \"zebra\"\nfile = \"unseen.pgm\"\n"),
    );
    let class = graded(&sandbox, &format!("{GRADE} --course secret/course.toml"));
    assert_eq!(verdicts(&class), ["ada passed", "bo crashed", "cy wrong"]);
    assert!(sandbox.read("out/review.html").contains("zebra"));
    assert!(sandbox.read("out/feedback/bo.html").contains("hidden cases did not"));
    for page in ["feedback/ada.html", "feedback/bo.html", "feedback/cy.html", "class.html"] {
        let text = sandbox.read(&format!("out/{page}"));
        for secret in ["zebra", "saw 7919", "7919x", "7919 x", "7,919", "unseen", SEED] {
            assert!(!text.contains(secret), "{page} has {secret}");
        }
    }
}

#[test]
fn a_hidden_case_that_the_labs_own_solution_fails_is_refused() {
    let sandbox = classroom();
    sandbox.write(
        "sobel/solution/01-plain/cpu.rs",
        right_after("if width > 17 { println!(\"saw {width}\"); panic!(\"saw {width}\") }"),
    );
    sandbox.write("class/ada/cpu.rs", right());
    sandbox.write(
        "course.toml",
        "format = 1\nseed = 1\n[[hidden]]\nname = \"wide\"\ninput = { width = 99, height = 2 }\n",
    );
    let ran = sandbox.run(&format!("{GRADE} --course course.toml")).code(2);
    assert!(ran.error().contains("01-plain does not pass") && ran.error().contains("case wide"), "{ran:?}");
}

#[test]
fn those_who_pass_are_timed_beside_the_reference_and_ranked_without_names() {
    let sandbox = classroom();
    let cheating = right_after("if width > 17 { return }");
    sandbox
        .write("class/lovelace/cpu.rs", right())
        .write("class/babbage/cpu.rs", cheating)
        .write("class/turing/cpu.rs", wrong());
    graded(&sandbox, GRADE);
    let class = graded(&sandbox, &edited(GRADE, " --correctness-only", ""));
    assert_eq!(
        verdicts(&class),
        ["babbage wrong", "lovelace passed", "turing wrong"],
        "timed runs are checked too"
    );
    let timed = record(&sandbox, &class, "lovelace");
    let timing = &timed["report"]["timing"];
    for name in ["solution", "reference", "01-plain", "baseline"] {
        // How many samples the others get depends on how long they take.
        let decides_points = name == "solution" || timing["par"] == name || timing["plain"] == name;
        let fewest = if decides_points { 3 } else { 1 };
        let own = timing["measurements"].as_array().unwrap().iter().filter(|one| one["solution"] == name);
        let mut scored = own.filter(|one| one["input"] == timing["scored_input"]);
        assert!(scored.any(|one| one["samples"].as_array().unwrap().len() >= fewest), "{name}");
    }
    let page = sandbox.read("out/class.html");
    let pseudonym = student(&class, "lovelace")["pseudonym"].as_str().unwrap();
    assert!(page.contains(pseudonym) && page.contains("<td>reference") && !page.contains("lovelace"));
    assert!(sandbox.read("out/feedback/lovelace.html").contains(pseudonym));
    assert!(!sandbox.read("out/feedback/lovelace.html").contains("ung reached"), "most rungs were not timed");
    assert!(!sandbox.read("out/feedback/babbage.html").contains("--seed"));

    // No honest program passes the ceiling, so the stored one is lowered.
    let path = format!("out/{}", student(&class, "lovelace")["tracks"][0]["result"].as_str().unwrap());
    let mut lowered = timed.clone();
    let flagged = |class: &Value| class.to_string().contains("times the ceiling");
    lowered["ceiling"] = 1.into();
    sandbox.write(&path, lowered.to_string());
    assert!(!flagged(&class) && flagged(&graded(&sandbox, "class rescore out")));
}

#[test]
fn copies_are_flagged_for_the_instructor_alone_and_cost_nothing() {
    let sandbox = classroom();
    let disguised = wrong().replace("inside", "within").replace("gx", "horizontal") + "// My own work.\n";
    for (name, text) in [("ada", right()), ("bo", wrong()), ("cy", disguised), ("di", stub()), ("ed", stub())]
    {
        sandbox.write(&format!("class/{name}/cpu.rs"), text);
    }
    let class = graded(&sandbox, GRADE);
    let flags = |id| {
        let flags = student(&class, id)["tracks"][0]["flags"].as_array().unwrap().iter();
        flags.map(|flag| flag["text"].as_str().unwrap()).collect::<Vec<_>>().join("; ")
    };
    assert_eq!(
        ["ada", "bo", "cy", "di"].map(flags),
        ["100% like the lab's solution 01-plain", "100% like cy", "100% like bo", ""]
    );
    assert_eq!(student(&class, "ada")["mark"], 30.0);
    assert!(!sandbox.read("out/feedback/bo.html").contains("% like"));
}

#[test]
fn a_machine_fault_leaves_the_mark_empty_and_the_next_run_mends_it() {
    let sandbox = classroom();
    sandbox.write("class/ada/cpu.rs", right());
    let class = without_rust(&sandbox, &format!("{GRADE} --json")).code(3).json();
    assert_eq!(verdicts(&class), ["ada machine_fault"]);
    assert_eq!(sandbox.read("out/canvas.csv"), "Student,ID,Section,sobel\n");
    assert!(sandbox.read("out/feedback/ada.html").contains("no fault of yours"));
    assert_eq!(verdicts(&graded(&sandbox, GRADE)), ["ada passed"]);
}

#[test]
fn a_time_out_beside_a_neighbour_is_tried_again_alone() {
    let sandbox = classroom();
    sandbox.write(
        "sobel/lab.toml",
        edited(SMALL_LAB, "tolerance =", "limits = { case_seconds = 1.5 }\ntolerance ="),
    );
    sandbox
        .write("class/ada/cpu.rs", right())
        .write("class/bo/cpu.rs", right_after("while width > 0 { std::thread::park() }"));
    let class = graded(&sandbox, &format!("{GRADE} --jobs 2"));
    assert_eq!(verdicts(&class), ["ada passed", "bo timed_out"]);
    assert_eq!(record(&sandbox, &class, "bo")["checked_alone"], true);
}

#[test]
fn a_class_is_refused_where_nothing_protects_the_files_unless_the_flag_says_so() {
    let sandbox = classroom();
    sandbox.write("class/ada/cpu.rs", right());
    let bare = |flags: &str| {
        sandbox.command(&format!("{GRADE} {flags}")).env("PARLAB_SKIP_LAYERS", "landlock,user").assert()
    };
    assert!(bare("--json").code(3).error().contains("--unconfined"));
    assert!(!sandbox.path("out/private/results").exists());
    let waived = bare("--json --unconfined").code(0);
    assert!(
        waived.stderr_text().contains("Nothing keeps it from your files")
            && sandbox.read("out/review.html").contains("Nothing keeps it")
    );
    assert_eq!(verdicts(&waived.json()), ["ada passed"]);
}

#[test]
fn a_bundle_grades_both_tracks_on_a_machine_without_rust() {
    let sandbox = classroom();
    five_students(&sandbox);
    sandbox.write("class/ada/kernel.cu", shipped("labs/sobel/solution/01-plain/kernel.cu"));
    sandbox.run("class build class --lab ./sobel -o class.bundle").code(0);
    sandbox.write("class/newcomer/cpu.rs", right() + "// Later.\n");
    let class = without_rust(
        &sandbox,
        "class grade class --lab sobel --out out --bundle class.bundle --correctness-only --json",
    )
    .code(3)
    .json();
    let expected = [
        "ada passed passed",
        "bo wrong missing",
        "cy crashed missing",
        "di build_failed missing",
        "ed not_started missing",
        "newcomer machine_fault missing",
    ];
    assert_eq!(verdicts(&class), expected);
    assert_eq!((&student(&class, "ada")["mark"], &class["out_of"]), (&60.0.into(), &60.0.into()));
}

#[test]
fn speed_on_the_simulator_is_left_out_whether_or_not_anyone_passes() {
    let sandbox = classroom();
    let grade = "class grade class --lab ./sobel --out out --track gpu --device sim";
    sandbox.write("class/bo/kernel.cu", shipped("labs/sobel/mistakes/gpu-truncation/kernel.cu"));
    let before = graded(&sandbox, grade);
    assert_eq!(verdicts(&before), ["bo wrong"]);
    assert_eq!((&before["out_of"], &before["left_out"][0]["part"]), (&30.0.into(), &"speed".into()));

    sandbox.write("class/ada/kernel.cu", shipped("labs/sobel/solution/01-plain/kernel.cu"));
    let after = graded(&sandbox, grade);
    assert_eq!(verdicts(&after), ["ada passed", "bo wrong"]);
    assert_eq!((&after["out_of"], &after["left_out"]), (&before["out_of"], &before["left_out"]));
}
