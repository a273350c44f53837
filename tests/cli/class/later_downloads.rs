//! A results folder only moves forward.

use super::packing::Entry;
use super::*;

#[test]
fn an_older_download_never_replaces_a_newer_one() {
    let sandbox = classroom();
    let grade = |path: &str, text: String, time| {
        sandbox.write("class.zip", Archive::Zip.pack(&[Entry { time, ..entry(path, text) }]));
        sandbox.run(&format!("{GRADE_ZIP} --json")).json()
    };
    grade("doe_501_7009_cpu-1.rs", right(), 90);
    assert_eq!(marks(&grade("doe_501_7001_cpu.rs", wrong(), 10)), "501 30");

    // Only the files' times tell of a folder's age, and copying changes those.
    grade("ada/cpu.rs", right(), 90);
    let class = grade("ada/cpu.rs", wrong(), 10);
    assert_eq!(marks(&class), "501 30, ada -");
    assert!(reasons(&class).contains("nothing shows which was made last"));
    assert_eq!(marks(&graded(&sandbox, "class set out ada --attempt 1 --why newer")), "501 30, ada 30");
}

#[test]
fn a_second_track_adds_to_the_first() {
    let sandbox = classroom();
    sandbox.write("class/ada/cpu.rs", right()).write("class/bo/cpu.rs", right());
    graded(&sandbox, GRADE);
    sandbox.write("kernels/ada/kernel.cu", shipped("labs/sobel/solution/01-plain/kernel.cu"));
    let class = graded(&sandbox, "class grade kernels --lab ./sobel --out out --track gpu --device sim");
    assert_eq!((marks(&class).as_str(), &class["out_of"]), ("ada 60, bo 30", &60.0.into()));
}

#[test]
fn a_resubmission_that_lacks_a_track_waits_for_a_person() {
    let sandbox = classroom();
    let grade = "class grade class.zip --lab ./sobel --out out --device sim --correctness-only";
    sandbox.write("class.zip", download(&["doe_501_7001_cpu.rs"], &[]));
    graded(&sandbox, grade);
    let kernel = shipped("labs/sobel/solution/01-plain/kernel.cu");
    sandbox.write("class.zip", zip(&[("doe_501_7002_kernel.cu", kernel.as_bytes())]));
    assert!(reasons(&held(&sandbox, grade)).contains("has nothing for the cpu track, but attempt 1 has"));
    assert_eq!(marks(&graded(&sandbox, "class set out 501 --track cpu --attempt 1 --why forgot")), "501 60");
}

#[test]
fn a_run_that_was_cut_off_before_its_timing_has_no_final_marks() {
    let sandbox = classroom();
    sandbox.write("class/ada/cpu.rs", right()).write("class/bo/cpu.rs", wrong());
    graded(&sandbox, GRADE);
    // A timed run says so in the index before it runs anything.
    sandbox.edit("out/private/ledger.json", "\"timed\":[]", "\"timed\":[\"cpu\"]");
    let class = sandbox.run("class rescore out --json").code(3).json();
    assert_eq!((marks(&class).as_str(), &class["out_of"]), ("ada -, bo 0", &50.0.into()));
}

#[test]
fn a_folder_knows_its_lab_and_a_local_lab_goes_before_a_built_in_one() {
    let sandbox = classroom();
    sandbox.write("class/ada/cpu.rs", right());
    let by_name = edited(GRADE, "./sobel", "sobel");
    let said = sandbox.run(&by_name).code(0).stderr_text();
    assert!(said.contains("./sobel") && sandbox.read("out/review.html").contains("Small edges"), "{said}");

    std::fs::create_dir(sandbox.path("moved")).unwrap();
    std::fs::rename(sandbox.path("sobel"), sandbox.path("moved/sobel")).unwrap();
    assert!(sandbox.run(&by_name).code(2).error().contains("this lab differs from it"));
    assert_eq!(marks(&graded(&sandbox, "class rescore out --lab moved/sobel")), "ada 30");
}

#[test]
fn the_course_chooses_the_last_or_the_best_attempt() {
    let sandbox = classroom();
    let name = |who, day| format!("Lab_{who}_poging_2030-01-{day}-10-00-00_cpu.rs");
    let passing = [name("ada", 10), name("bo", 19), name("bo", 22), name("cy", 22)];
    let passing: Vec<_> = passing.iter().map(String::as_str).collect();
    sandbox.write("class.zip", download(&passing, &[&name("ada", 11), &name("cy", 19)]));
    add_to_course(&sandbox, "due = 2030-01-20T23:59:00Z\nlate.percent_per_day = 10");
    assert_eq!(marks(&graded(&sandbox, GRADE_ZIP)), "ada 0, bo 24, cy 24");
    let page = sandbox.read("out/review.html");
    assert!(page.contains("Lowered by a resubmission: 2") && page.contains("30, then <b>24</b> (late)"));

    add_to_course(&sandbox, "attempt = \"best\"");
    assert_eq!(marks(&graded(&sandbox, "class rescore out")), "ada 30, bo 30, cy 24");
    assert_eq!(sandbox.read("out/blackboard.csv"), "Username,sobel\nada,30\nbo,30\ncy,24\n");
}

#[test]
fn a_list_of_times_gives_exact_lateness() {
    let sandbox = classroom();
    sandbox.write("class.zip", download(&["aa_LATE_501_7001_cpu.rs", "bb_LATE_502_7002_cpu.rs"], &[]));
    add_to_course(
        &sandbox,
        "due = 2030-01-20T23:59:00-05:00\nlate = { grace_minutes = 15, percent_per_day = 10, canvas_deducts = false }",
    );
    assert_eq!(marks(&graded(&sandbox, GRADE_ZIP)), "501 27, 502 27");
    sandbox.write("times.csv", "id,submitted\n501,2030-01-21T05:10:00Z\n502,2030-01-23 09:00\n");
    assert_eq!(marks(&graded(&sandbox, "class rescore out --times times.csv")), "501 30, 502 21");

    // It may have been corrected, or may be the next lab's.
    sandbox.edit("times.csv", "01-23", "01-22");
    let class = held(&sandbox, "class rescore out");
    assert!(marks(&class) == "501 30, 502 -" && reasons(&class).contains("times.csv has changed"));
    assert_eq!(marks(&graded(&sandbox, "class rescore out --times out/private/times.csv")), "501 30, 502 21");
    assert_eq!(marks(&graded(&sandbox, "class rescore out --times times.csv")), "501 30, 502 24");

    // Canvas has both as on time, and only the list disagrees about one.
    sandbox.write("class.zip", download(&["cc_503_7003_cpu.rs", "dd_504_7004_cpu.rs"], &[]));
    sandbox.write("times.csv", sandbox.read("times.csv") + "504,2030-01-25 09:00\n");
    assert_eq!(
        marks(&held(&sandbox, &format!("{GRADE_ZIP} --times times.csv"))),
        "501 30, 502 24, 503 30, 504 -"
    );

    sandbox.write("times.csv", "id,submitted\n501,01/02/2030 09:00\n");
    assert!(sandbox.run("class rescore out --times times.csv").code(2).error().contains("line 2"));
}

#[test]
fn a_gradescope_submission_that_is_made_active_again_is_not_passed_over() {
    let sandbox = classroom();
    let grade = |number: u32, text: String, time| {
        let metadata = format!(
            "submission_{number}:\n  :submitters:\n  - :sid: '1'\n  :created_at: 2030-01-0{number} 10:00:00 Z\n"
        );
        let work = Entry { time, ..entry(&format!("submission_{number}/cpu.rs"), text) };
        sandbox.write("class.zip", Archive::Zip.pack(&[work, entry("submission_metadata.yml", metadata)]));
        marks(&sandbox.run(&format!("{GRADE_ZIP} --json")).json())
    };
    assert_eq!([grade(2, wrong(), 5000), grade(1, right(), 9000)], ["1 0", "1 -"]);
}
