//! What an earlier release stored still opens whole, and gives the marks that it gave then.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::Read;

use serde_json::{Value, json};

use crate::class::{graded, verdicts, without_rust};
use crate::support::{AssertExt, Sandbox, edited, repository, shipped};

const FIXTURES: &str = "tests/fixtures/format-1";
const PLAIN_SOBEL: &str = "labs/sobel/solution/01-plain";

/// The class of `download.tar.gz`. The sixth student is only on the roster.
const VERDICTS: [&str; 6] = [
    "student-1 passed passed",
    "student-2 wrong passed",
    "student-3 passed missing late",
    "student-4 crashed passed",
    "student-5 passed wrong",
    "student-6 missing missing",
];
const TIMED_MARKS: [f64; 6] = [90.49, 44.44, 34.69, 44.44, 46.04, 0.0];

/// A sandbox with a copy of each of these fixtures. Tar archives are unpacked.
fn with_fixtures(names: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    for name in names {
        let path = format!("{FIXTURES}/{name}");
        if name.ends_with(".tar.gz") {
            unpack(&sandbox, &path);
        } else {
            sandbox.copy(&path, name);
        }
    }
    sandbox
}

fn unpack(sandbox: &Sandbox, path: &str) {
    let archive = flate2::read::GzDecoder::new(File::open(repository(path)).unwrap());
    tar::Archive::new(archive).unpack(sandbox.path("")).unwrap();
}

fn open_zip(sandbox: &Sandbox, path: &str) -> zip::ZipArchive<File> {
    zip::ZipArchive::new(File::open(sandbox.path(path)).unwrap()).unwrap()
}

fn read_json(sandbox: &Sandbox, path: &str) -> Value {
    serde_json::from_str(&sandbox.read(path)).unwrap()
}

/// The text of each file in a folder, by name.
fn files_in(sandbox: &Sandbox, folder: &str) -> BTreeMap<String, String> {
    let entries = fs::read_dir(sandbox.path(folder)).unwrap();
    let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.map(|name| (name.clone(), sandbox.read(&format!("{folder}/{name}")))).collect()
}

/// Each track of a report, as its verdict, its diagnosis and its points.
fn tracks(report: &Value) -> Value {
    let row = |track: &Value| json!([track["verdict"], track["diagnosis"], track["score"]["earned"]]);
    report["labs"][0]["tracks"].as_array().unwrap().iter().map(row).collect()
}

fn marks(class: &Value) -> Vec<f64> {
    class["students"].as_array().unwrap().iter().map(|student| student["mark"].as_f64().unwrap()).collect()
}

/// Every value in a document that holds no other, by its JSON pointer.
fn leaves(pointer: &str, value: &Value) -> Vec<(String, Value)> {
    let below = |key: &str, inner| leaves(&format!("{pointer}/{key}"), inner);
    match value {
        Value::Object(fields) => fields.iter().flat_map(|(key, inner)| below(key, inner)).collect(),
        Value::Array(items) => {
            items.iter().enumerate().flat_map(|(index, inner)| below(&index.to_string(), inner)).collect()
        }
        _ => vec![(pointer.to_owned(), value.clone())],
    }
}

/// A later release may add fields, so `new` may hold more.
#[track_caller]
fn assert_holds_all_of(new: &Value, old: &Value) {
    for (pointer, value) in leaves("", old) {
        assert_eq!(new.pointer(&pointer), Some(&value), "{pointer}");
    }
}

#[test]
fn a_students_folder_keeps_its_work_its_hints_and_its_backups() {
    let sandbox = with_fixtures(&["student.tar.gz", "submission.zip"]);
    let checked = sandbox.run("check --dir student --json").code(1).json();
    assert_eq!(tracks(&checked), json!([["wrong", "unknown", null], ["passed", null, null]]));
    let hinted = sandbox.run("hint --dir student --json").code(0).json();
    assert_eq!(hinted["hints"].as_array().unwrap().len(), 3, "two had been shown");

    let preview = sandbox.run("submit --dir student --correctness-only --json").code(1).json();
    assert_eq!(tracks(&preview), json!([["wrong", "unknown", 0.0], ["passed", null, 35.0]]));
    let packed = |zip: &str, name: &str| {
        let mut text = String::new();
        open_zip(&sandbox, zip).by_name(name).unwrap().read_to_string(&mut text).unwrap();
        text
    };
    for name in ["sobel/cpu.rs", "sobel/gpu.rs", "sobel/kernel.cu"] {
        assert_eq!(packed("sobel.zip", name), packed("submission.zip", name));
    }

    let work = sandbox.read("student/sobel/cpu.rs");
    sandbox.run("reset sobel --dir student --track cpu").code(0);
    assert!(sandbox.read("student/.parlab/backups/sobel-1/cpu.rs").ends_with("// A first attempt.\n"));
    assert_eq!(sandbox.read("student/.parlab/backups/sobel-2/cpu.rs"), work);
}

/// Only scripts read `report.json`. The reports that parlab reads itself are those in a class's results.
#[test]
fn a_report_on_the_same_work_has_every_field_that_it_had_and_the_same_scores() {
    let sandbox = with_fixtures(&["student.tar.gz", "report.json"]);
    sandbox.run("grade --dir student --correctness-only --seed 1 --out new").code(1);
    let old = read_json(&sandbox, "report.json");
    let new = read_json(&sandbox, "new/report.json");
    for pointer in ["/seed", "/score", "/labs/0/score"] {
        assert_holds_all_of(new.pointer(pointer).unwrap(), old.pointer(pointer).unwrap());
    }
    for track in 0..2 {
        for field in ["track", "verdict", "diagnosis", "sources", "score"] {
            let [new, old] = [&new, &old].map(|report| &report["labs"][0]["tracks"][track][field]);
            assert_holds_all_of(new, old);
        }
    }
    // The other values, and the lengths of lists, may depend on the machine and its compilers.
    let fields = |report: &Value| -> BTreeSet<String> {
        let without_indices = |pointer: &str| {
            pointer.split('/').filter(|part| part.parse::<usize>().is_err()).collect::<Vec<_>>().join("/")
        };
        leaves("", report).iter().map(|(pointer, _)| without_indices(pointer)).collect()
    };
    assert_eq!(&fields(&old) - &fields(&new), BTreeSet::new());
}

#[test]
fn a_submission_is_graded_and_its_index_still_shows_a_later_change() {
    let sandbox = with_fixtures(&["submission.zip", "course.toml"]);
    sandbox.copy(&format!("{FIXTURES}/submission.zip"), "class/packed.zip");
    open_zip(&sandbox, "submission.zip").extract(sandbox.path("class/changed")).unwrap();
    sandbox.copy(&format!("{PLAIN_SOBEL}/cpu.rs"), "class/changed/sobel/cpu.rs");
    let class =
        graded(&sandbox, "class grade class --lab sobel --course course.toml --out out --correctness-only");
    assert_eq!(verdicts(&class), ["changed passed passed", "packed wrong passed"]);
    assert_eq!(marks(&class), [100.0, 50.0]);
    assert!(class["students"][0]["notes"].to_string().contains("changed after `parlab submit`"), "{class}");
    assert_eq!(class["students"][1]["notes"], json!([]));
}

#[test]
fn a_lab_passes_its_selftest_with_every_solution() {
    let proof = with_fixtures(&["matvec"]).run("selftest matvec --json").code(0).json();
    let line = |entry: &Value| {
        let words = ["solution", "track", "verdict", "diagnosis"].map(|field| entry[field].as_str());
        words.into_iter().flatten().collect::<Vec<_>>().join(" ")
    };
    assert_eq!(
        proof["labs"][0]["solutions"].as_array().unwrap().iter().map(line).collect::<Vec<_>>(),
        [
            "stub cpu not_started",
            "stub gpu not_started",
            "baseline cpu passed",
            "reference cpu passed",
            "reference gpu passed",
            "reversed cpu passed",
            "gpu-no-guard gpu wrong out-of-bounds",
            "last-term-dropped cpu wrong last-term-dropped",
            "transposed cpu wrong transposed",
        ]
    );
    assert_eq!(proof["labs"][0]["proposal"]["tolerance"], "units = 2.3");
}

#[test]
fn a_handouts_answers_pass_right_work_and_name_a_mistake() {
    let sandbox = with_fixtures(&["handout.zip"]);
    open_zip(&sandbox, "handout.zip").extract(sandbox.path("")).unwrap();
    let grade = |code| tracks(&sandbox.run("grade --dir handout --seed 1 --json").code(code).json());
    assert_eq!(grade(1), json!([["not_started", null, 0.0], ["not_started", null, 0.0]]));

    sandbox.copy(&format!("{FIXTURES}/matvec/baseline/cpu.rs"), "handout/matvec/cpu.rs");
    sandbox.copy(&format!("{FIXTURES}/matvec/solution/reference/kernel.cu"), "handout/matvec/kernel.cu");
    assert_eq!(grade(0), json!([["passed", null, 30.0], ["passed", null, 35.0]]));

    sandbox.edit("handout/matvec/cpu.rs", "row * columns + column", "column * rows + row");
    sandbox.edit("handout/matvec/kernel.cu", "column < columns", "column < columns - 1");
    assert_eq!(grade(1), json!([["wrong", "transposed", 0.0], ["wrong", "last-term-dropped", 0.0]]));
}

#[test]
fn an_autograders_job_keeps_its_lab_its_hidden_case_and_its_deadline() {
    let sandbox = with_fixtures(&["job.tar.gz"]);
    let right = sandbox.read("job/labs/matvec/baseline/cpu.rs");
    sandbox.write("work/kernel.cu", sandbox.read("job/labs/matvec/solution/reference/kernel.cu"));
    fs::create_dir(sandbox.path("results")).unwrap();
    let score = |cpu: &str, day: &str| {
        sandbox.write("work/cpu.rs", cpu);
        sandbox.write("metadata.json", json!({ "created_at": format!("{day}T12:00:00-05:00") }).to_string());
        sandbox.run("__autograde job work --results results/results.json --metadata metadata.json").code(0);
        read_json(&sandbox, "results/results.json")["score"].clone()
    };
    assert_eq!(score(&right, "2030-01-31"), 65.0);
    assert_eq!(score(&right, "2030-02-02"), 52.0);
    assert_eq!(
        score(
            &edited(&right, "    y.iter_mut()", "    assert!(rows != 301);\n    y.iter_mut()"),
            "2030-01-31"
        ),
        35.0
    );
}

#[test]
fn a_course_file_grades_a_class_by_its_points_deadlines_and_exceptions() {
    let sandbox = with_fixtures(&["course.toml", "roster.csv", "download.tar.gz"]);
    let grade = "class grade download --lab sobel --course course.toml --roster roster.csv --out out";
    let class = graded(&sandbox, &format!("{grade} --correctness-only"));
    assert_eq!(verdicts(&class), VERDICTS);
    assert_eq!(marks(&class), [100.0, 50.0, 37.5, 50.0, 50.0, 0.0]);
    assert_eq!(class["students"][0]["pseudonym"], "Ochre Wren 11", "the seed decides it");
    assert!(sandbox.read("out/canvas.csv").starts_with("Student,ID,Section,Lab 2: Edges\n"));
}

#[test]
fn results_are_rescored_to_the_same_gradebooks_and_feedback() {
    for (folder, flags, expected) in
        [("sobel-results", "", &TIMED_MARKS[..]), ("matvec-results", "--lab matvec", &[30.0, 0.0])]
    {
        let archive = format!("{folder}.tar.gz");
        let old = with_fixtures(&[&archive]);
        let new = with_fixtures(&[&archive, "matvec"]);
        let path = |name: &str| format!("{folder}/{name}");
        for name in ["grades.csv", "canvas.csv", "class.json"] {
            fs::remove_file(new.path(&path(name))).unwrap();
        }
        fs::remove_dir_all(new.path(&path("feedback"))).unwrap();

        let class = without_rust(&new, &format!("class rescore {folder} {flags} --json")).code(0).json();
        assert_eq!(marks(&class), expected);
        assert!(
            !class["notices"].to_string().contains("have changed"),
            "the cases and the seed are recognised"
        );
        // One reason has other words today.
        let stored =
            old.read(&path("class.json")).replace("only correctness was graded", "nothing was timed");
        assert_holds_all_of(&read_json(&new, &path("class.json")), &serde_json::from_str(&stored).unwrap());
        for name in ["grades.csv", "canvas.csv"] {
            assert_eq!(new.read(&path(name)), old.read(&path(name)));
        }
        // These parts of a page come from parts of a stored report that no mark depends on.
        let figures = |sandbox: &Sandbox| -> Vec<_> {
            let count = |page: &str| {
                ["<svg width=\"960\"", "data:image/png", "<pre"].map(|tag| page.matches(tag).count())
            };
            files_in(sandbox, &path("feedback"))
                .into_iter()
                .map(|(name, page)| (name, count(&page)))
                .collect()
        };
        assert_eq!(figures(&new), figures(&old));
    }
}

#[test]
fn results_get_the_new_rubric_only_from_their_owner_and_keep_their_times() {
    let sandbox = with_fixtures(&["sobel-results.tar.gz", "download.tar.gz"]);
    let rescored = || without_rust(&sandbox, "class rescore sobel-results --json").json();
    let before = rescored();
    sandbox.edit(
        "sobel-results/course.toml",
        "correct = 40, speed = 10",
        "correct = 25, parallel = 15, speed = 10, partial_credit = 0.5",
    );
    let class = graded(&sandbox, "class grade download --lab sobel --out sobel-results");
    let cpu = |class: &Value, student: usize| class["students"][student]["tracks"][0].clone();
    let earned = |student: usize, part: usize| cpu(&class, student)["score"]["parts"][part]["earned"].clone();
    assert_eq!([earned(0, 0), earned(0, 1)], [25.0, 15.0]);
    assert_eq!(earned(0, 2), cpu(&before, 0)["score"]["parts"][1]["earned"]);
    assert_eq!(cpu(&class, 0)["speed"], cpu(&before, 0)["speed"]);
    assert!(earned(1, 0).as_f64().is_some_and(|points| points > 0.0 && points <= 12.5), "{class:#}");
    assert_eq!(marks(&rescored()), marks(&class));
}

#[test]
fn a_later_download_runs_only_the_new_work_and_loses_no_result() {
    let sandbox = with_fixtures(&["sobel-results.tar.gz", "download.tar.gz"]);
    let results = || files_in(&sandbox, "sobel-results/private/results");
    let before = results();
    let again = without_rust(&sandbox, "class grade download --lab sobel --out sobel-results --json").code(0);
    assert_eq!(marks(&again.json()), TIMED_MARKS);
    assert!(results() == before, "{}", again.stderr_text());

    // A kernel alone, since work on the cpu track would be timed.
    let kernel = shipped(&format!("{PLAIN_SOBEL}/kernel.cu")) + "// Late.\n";
    sandbox.write("later/Edges_student-6_attempt_2030-02-01-12-00-00_kernel.cu", kernel);
    let class = graded(&sandbox, "class grade later --lab sobel --out sobel-results");
    assert_eq!(verdicts(&class), [&VERDICTS[..5], &["student-6 missing passed late"]].concat());
    assert_eq!(marks(&class), [&TIMED_MARKS[..5], &[40.0]].concat());
    let after = results();
    assert_eq!(after.len(), before.len() + 1);
    assert!(before.iter().all(|(name, result)| after.get(name) == Some(result)));
}

#[test]
fn stored_work_is_regraded_to_the_same_marks_and_earlier_results_stay() {
    let sandbox = with_fixtures(&["sobel-results.tar.gz"]);
    let earlier = || files_in(&sandbox, "sobel-results/private/earlier");
    let before = earlier();
    let class = graded(&sandbox, "class regrade sobel-results student-2 student-4");
    assert_eq!(verdicts(&class), VERDICTS);
    assert_eq!(marks(&class), TIMED_MARKS);
    // The two students have a cpu.rs each, and the same kernel.
    let after = earlier();
    assert_eq!(after.len(), before.len() + 3);
    assert!(before.iter().all(|(name, result)| after.get(name) == Some(result)));
}

#[test]
fn folders_of_version_2_keep_their_rubric_attempts_and_decisions() {
    let sandbox = Sandbox::new();
    unpack(&sandbox, "tests/fixtures/format-2/results.tar.gz");
    let old = read_json(&sandbox, "results/class.json");
    let exported = sandbox.read("results/blackboard.csv");
    let class = without_rust(&sandbox, "class rescore results --json").code(1).json();
    assert_eq!(crate::class::marks(&class), "student-1 36, student-2 38, student-3 35, student-4 -");
    assert_holds_all_of(&class["students"], &old["students"]);
    assert_eq!(sandbox.read("results/blackboard.csv"), exported);

    unpack(&sandbox, "tests/fixtures/format-2/student.tar.gz");
    let score = &sandbox.run("grade --dir student --track gpu --device sim --json").code(1).track()["score"];
    assert_eq!(score["parts"][1]["name"], "parallel");
}
