//! What people decide: `class set`, `class share`, and the parts that a person marks.

use super::*;

/// Ada and Bo work together, and are a day late. Cy's work is wrong, and Di has none.
fn graded_class() -> Sandbox {
    let sandbox = classroom();
    let name = |who| format!("Lab_{who}_attempt_2030-01-21-10-00-00_cpu.rs");
    sandbox.write("class.zip", download(&[&name("ada")], &[&name("cy")]));
    sandbox.write("roster.csv", "id,name,section,team\nada,Ada,A,one\nbo,Bo,A,one\ncy,Cy,B,\ndi,Di,B,\n");
    add_to_course(&sandbox, "due = 2030-01-20T23:59:00Z\nlate.percent_per_day = 10");
    assert_eq!(
        marks(&graded(&sandbox, &format!("{GRADE_ZIP} --roster roster.csv"))),
        "ada 27, bo 27, cy 0, di 0"
    );
    sandbox
}

fn steps(class: &Value, id: &str) -> String {
    let line = |step: &Value| {
        format!("{}: {} of {}\n", step["step"].as_str().unwrap(), step["points"], step["out_of"])
    };
    student(class, id)["steps"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn decisions_survive_regrades_and_a_new_scale_and_can_be_undone() {
    let sandbox = graded_class();
    let set = |arguments: &str| marks(&graded(&sandbox, &format!("class set out {arguments}")));
    assert_eq!(set("Ada --on-time --group --why outage --by head"), "ada 30, bo 30, cy 0, di 0");
    assert_eq!(set("cy --mark 15 --why appeal --comment <b>Closer</b>"), "ada 30, bo 30, cy 15, di 0");
    assert_eq!(set("bo --adjust -3 --why confidential"), "ada 30, bo 27, cy 15, di 0");
    assert_eq!(marks(&graded(&sandbox, "class regrade out --all")), "ada 30, bo 27, cy 15, di 0");
    add_to_course(&sandbox, "out_of = 100");
    let class = graded(&sandbox, GRADE_ZIP);
    assert_eq!(marks(&class), "ada 100, bo 90, cy 50, di 0");
    insta::assert_snapshot!(steps(&class, "bo") + &steps(&class, "cy"));

    let decision = &student(&class, "ada")["decisions"][0];
    assert_eq!([&decision["by"], &decision["why"], &decision["action"]], ["head", "outage", "on_time"]);
    assert!(decision["when"].as_str().unwrap().ends_with('Z'));
    assert!(
        sandbox.read("out/review.html").contains("confidential")
            && !sandbox.read("out/feedback/bo.html").contains("confidential")
    );
    assert!(sandbox.read("out/feedback/cy.html").contains("&lt;b&gt;Closer"));

    assert_eq!(set("cy --undo"), "ada 100, bo 90, cy 0, di 0");
    assert_eq!(set("bo --undo 2"), "ada 100, bo 80, cy 0, di 0");
    assert!(!sandbox.read("out/feedback/cy.html").contains("Closer"));
    assert_eq!(sandbox.read("out/review.html").matches("Undone").count(), 3);
}

#[test]
fn better_work_that_comes_after_a_decision_asks_for_another() {
    let sandbox = graded_class();
    graded(&sandbox, "class set out di --mark 0 --why absent");
    sandbox.write("class.zip", download(&["Lab_di_attempt_2030-01-22-10-00-00_cpu.rs"], &[]));
    assert!(
        reasons(&held(&sandbox, GRADE_ZIP)).contains("Work that earns more has come in since decision 1")
    );
    assert_eq!(student(&graded(&sandbox, "class set out di --undo"), "di")["mark"], 24.0);
}

#[test]
fn a_wrong_decision_is_refused_and_changes_nothing() {
    let sandbox = graded_class();
    sandbox
        .write("half.csv", "id,mark,why,by\ncy,3,close,ta\ndi,lots,,ta\n")
        .write("unsigned.csv", "id,mark,why\ncy,3,close\n");
    sandbox
        .write("other.csv", "id,lab,mark,why,by\ncy,nbody,3,close,ta\n")
        .write("typed-over.csv", "id,current,mark,why\ncy,3,,close\n");
    let calls = [
        "set out adda --mark 3 --why x",
        "set out ada --mark 31 --why x",
        "set out ada --mark NaN --why x",
        "set out ada --attempt 2 --why x",
        "set out ada --track gpu --mark 2 --why x",
        "set out ada --undo",
        "set out --from half.csv",
        "set out --from unsigned.csv",
        "set out --from other.csv",
        "set out --from typed-over.csv",
        "share out --section C --out c",
    ];
    insta::assert_snapshot!(calls.map(|call| sandbox.run(&format!("class {call}")).code(2).error()).concat());
    assert!(sandbox.run("class set out ada --mark 3").code(2).error().contains("--why"));
    assert!(!sandbox.path("out/private/decisions.json").exists());
}

#[test]
fn an_assistant_takes_a_section_and_hands_a_table_back() {
    let sandbox = graded_class();
    sandbox.run("class share out --section B --out b").code(0);
    assert!(sandbox.path("b/students/cy.html").exists() && !sandbox.path("b/students/ada.html").exists());
    assert!(!sandbox.read("b/review.html").contains("Ada"));
    sandbox.edit(
        "b/decisions.csv",
        "cy,Cy,sobel,0,30,,,,,,,,",
        "cy,Cy,sobel,0,30,,\"4,5\",,,,Mind the rim.,one slip,assistant",
    );
    sandbox.run("class share out --section B --out b").code(2);

    let import = || graded(&sandbox, "class set out --from b/decisions.csv");
    import();
    let again = import();
    assert_eq!(marks(&again), "ada 27, bo 27, cy 4.5, di 0", "one table counts once");
    assert_eq!(student(&again, "cy")["comments"], serde_json::json!(["Mind the rim."]));
    sandbox.edit("b/decisions.csv", "4,5", "6");
    assert_eq!(marks(&import()), "ada 27, bo 27, cy 6, di 0");

    graded(&sandbox, "class set out di --mark 9 --why emailed --by head");
    sandbox.edit("b/decisions.csv", "di,Di,sobel,0,30,,,,,,,,", "di,Di,sobel,0,30,1,,,,,,guess,assistant");
    assert!(
        sandbox
            .run("class set out --from b/decisions.csv")
            .code(2)
            .error()
            .contains("set to 9 of 30 by head")
    );
}

#[test]
fn a_reports_marks_come_from_a_table_and_nobody_is_zeroed_for_a_gap_in_it() {
    let sandbox = graded_class();
    add_to_course(&sandbox, "[[part]]\nname = \"report\"\npoints = 20\nfile = \"report.csv\"");
    assert_eq!(marks(&held(&sandbox, "class rescore out")), "ada -, bo -, cy -, di -");
    sandbox.write("out/report.csv", "id;report;comment\none;15;Clear plots.\ncy;12,5;\ndi;;\n");
    let class = held(&sandbox, "class rescore out");
    assert_eq!(marks(&class), "ada 40.5, bo 40.5, cy 11.25, di -");
    insta::assert_snapshot!(reasons(&class) + &steps(&class, "bo"));
    assert!(sandbox.read("out/feedback/bo.html").contains("Clear plots."));
    sandbox.edit("out/report.csv", "di;;", "di;21;");
    assert!(sandbox.run("class rescore out").code(2).error().contains("from 0 to 20"));
}

#[test]
fn a_students_page_has_each_finding_on_its_line_and_a_copy_beside_its_twin() {
    let sandbox = classroom();
    let crashing = crashing();
    let disguised = wrong().replace("inside", "within");
    sandbox
        .write("class/ada/cpu.rs", &crashing)
        .write("class/bo/cpu.rs", wrong())
        .write("class/cy/cpu.rs", disguised);
    graded(&sandbox, GRADE);
    let line = 1 + crashing.lines().position(|line| line.contains("assert!")).unwrap();
    let page = sandbox.read("out/students/ada.html");
    let (_, after) = page.split_once(&format!("id=\"cpu-cpu.rs-{line}\"><td>{line}</td>")).unwrap();
    assert!(after.lines().nth(1).unwrap().contains("class=\"remark\""), "{after}");
    let page = sandbox.read("out/students/bo.html");
    let (_, pair) = page.split_once("id=\"cpu-like-classmate\"").unwrap();
    assert!(pair.contains("inside") && pair.contains("within") && pair.contains("class=\"marked\""));
}
