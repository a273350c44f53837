//! A class that mixes languages.

use assert_cmd::assert::OutputAssertExt;

use crate::class::{GRADE, add_to_course, classroom, graded, held, marks, reasons, right, student, verdicts};
use crate::support::{AssertExt, Sandbox, edited, shipped};

fn in_c() -> String {
    shipped("labs/sobel/solution/openmp-01-plain/cpu.c")
}

fn mixed_class() -> Sandbox {
    let sandbox = classroom();
    sandbox.write("sobel/solution/openmp-01-plain/cpu.c", in_c()).write("class/ada/cpu.rs", right());
    sandbox.write("class/bo/cpu.c", in_c()).write("class/cy/src/cpu.cpp", in_c() + "// In C++.\n");
    sandbox
}

#[test]
fn each_is_graded_in_their_own_language_with_the_sanitizers_confined() {
    let sandbox = mixed_class();
    let with = |statement: &str| edited(&in_c(), "#pragma omp", &format!("{statement}\n#pragma omp"));
    sandbox.write("class/di/cpu.c", with("volatile int sum = 0;\n#pragma omp parallel\nsum += 1;"));
    sandbox.write("class/ed/cpu.c", with("volatile int beyond = input[width * height];"));
    sandbox.copy("labs/sobel/stub/cpu.c", "class/flo/cpu.c");
    let class = graded(&sandbox, GRADE);
    assert_eq!(
        verdicts(&class),
        ["ada passed", "bo passed", "cy passed", "di wrong", "ed wrong", "flo not_started"]
    );
    let diagnoses = ["di", "ed"].map(|id| student(&class, id)["tracks"][0]["diagnosis"].clone());
    assert_eq!(diagnoses, ["missing-reduction", "index-out-of-range"]);
}

#[test]
fn a_course_can_insist_on_one_language() {
    let sandbox = mixed_class();
    add_to_course(&sandbox, "languages = [\"c\"]");
    let class = sandbox.run(&format!("{GRADE} --json")).json();
    insta::assert_snapshot!(format!("{}\n{}\n{:?}", marks(&class), reasons(&class), verdicts(&class)));
}

#[test]
fn a_machine_without_a_c_compiler_costs_nobody_a_mark() {
    let sandbox = mixed_class();
    let class = sandbox.command(&format!("{GRADE} --json")).env("PARLAB_CC", "absent").assert().json();
    assert_eq!(verdicts(&class), ["ada passed", "bo machine_fault", "cy machine_fault"]);
    assert_eq!(marks(&class), "ada 30, bo -, cy -");
    assert_eq!(marks(&graded(&sandbox, GRADE)), "ada 30, bo 30, cy 30");
}

#[test]
fn work_in_two_languages_waits_for_a_person() {
    let sandbox = classroom();
    sandbox.write("class/ada/cpu.rs", right()).write("class/ada/cpu.c", in_c());
    insta::assert_snapshot!(reasons(&held(&sandbox, GRADE)));
}
