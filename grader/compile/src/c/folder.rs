//! What a student's folder holds beside a lab's stubs in C or C++: the header, a Makefile, tests, and flags for clangd.

use std::process::Command;

use parlab_base::error::Result;
use parlab_base::os;
use parlab_lab::c::HEADER;
use parlab_lab::{Lab, Language, Track};

/// The tests that a stub may have. They serve C++ too.
pub const TESTS: &str = "tests.c";

pub fn lab_files(lab: &Lab, language: Language, tracks: &[Track]) -> Result<Vec<(String, String)>> {
    let is_c = language == Language::C;
    let interface = lab.c_interface();
    let empty = || {
        format!(
            "// Your own tests; `make test` runs them. The Makefile includes your solution before this file.\n\n\
             #include <stdio.h>\n\nint main(void) {{\n    // Call `{}` here on an input whose answer you know, and return 1 if it is wrong.\n    \
             puts(\"No test is written yet.\");\n    return 1;\n}}\n",
            interface.function
        )
    };
    let tests = if is_c { TESTS } else { "tests.cpp" };
    let (variable, standard, own) = match is_c {
        true => ("CC", "-std=gnu17", &lab.manifest.flags.c),
        false => ("CXX", "-std=gnu++17", &lab.manifest.flags.cpp),
    };
    let flags = format!(
        "{standard} -O2 -g -Wall -ffp-contract=off {}",
        shlex::try_join(own.iter().map(String::as_str)).unwrap_or_default()
    );
    let mut makefile = include_str!("Makefile").replace("@FLAGS@", flags.trim_end());
    for &track in tracks {
        let (file, name) = (language.main_file(track), format!("build/test-{track}"));
        let (target, compile, run) = match track {
            Track::Cpu => ("test", format!("$({variable}) $(FLAGS) $(OPENMP)"), "./$<"),
            Track::Mpi => (
                "test",
                format!("{} $(FLAGS) $(OPENMP)", if is_c { "mpicc" } else { "mpicxx" }),
                "mpirun -n $(RANKS) ./$<",
            ),
            Track::Gpu => ("test-gpu", "$(NVCC) -x cu".to_owned(), "./$<"),
        };
        makefile += &format!(
            "\n{target}: {name}\n\t{run}\n\n{name}: {tests} {file} {HEADER}\n\t@mkdir -p build\n\t{compile} -include {file} {tests} -o $@ -lm\n"
        );
    }
    makefile += "\nclean:\n\trm -rf build\n";
    let in_tests = tracks.iter().find(|&&track| track != Track::Gpu).map(|&track| language.main_file(track));
    let in_tests = in_tests
        .map(|file| format!("---\nIf:\n  PathMatch: tests\\..*\nCompileFlags:\n  Add: [-include, {file}]\n"));
    Ok(vec![
        (HEADER.to_owned(), interface.header()),
        (tests.to_owned(), lab.c_stub_file(tests)?.unwrap_or_else(empty)),
        ("Makefile".to_owned(), makefile),
        ("compile_flags.txt".to_owned(), editor_flags(tracks)),
        (".clangd".to_owned(), include_str!("clangd.yaml").to_owned() + &in_tests.unwrap_or_default()),
    ])
}

/// A line for each flag. An editor knows nothing of MPI's compiler wrapper, so it is given that one's folders.
fn editor_flags(tracks: &[Track]) -> String {
    let wrapper = tracks.contains(&Track::Mpi).then(os::mpi_compiler).and_then(Result::ok);
    let shown = wrapper.and_then(|wrapper| Command::new(wrapper).arg("-show").output().ok());
    let shown = shown.map(|shown| String::from_utf8_lossy(&shown.stdout).into_owned()).unwrap_or_default();
    let folders = shown.split_whitespace().filter(|flag| flag.starts_with("-I"));
    ["-Wall", "-fopenmp"].into_iter().chain(folders).flat_map(|flag| [flag, "\n"]).collect()
}
