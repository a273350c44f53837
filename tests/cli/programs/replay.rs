//! The programs of `tests/programs/`, against what an H100 did and against the lines that they mark.

use std::collections::BTreeSet;
use std::fs;

use assert_cmd::assert::OutputAssertExt;
use serde_json::Value;

use super::{has_clang, said};
use crate::support::{AssertExt, Sandbox, repository, shipped};

const FOLDER: &str = "tests/programs";

/// Several programs, built as one.
struct Suite {
    sandbox: Sandbox,
    compiler: &'static str,
    names: Vec<String>,
    builds_each: bool,
}

fn programs_in(folder: &str) -> Vec<String> {
    let entries = fs::read_dir(repository(FOLDER).join(folder)).unwrap();
    let names: BTreeSet<_> =
        entries.map(|entry| format!("{folder}/{}", entry.unwrap().file_name().display())).collect();
    names.into_iter().collect()
}

impl Suite {
    fn build(compiler: &'static str, names: Vec<String>) -> Self {
        let sandbox = Sandbox::new();
        sandbox.copy(FOLDER, ".");
        let sources: Vec<_> = names.iter().map(|name| sandbox.read(name)).collect();
        let headers: BTreeSet<_> = sources
            .iter()
            .flat_map(|source| source.lines())
            .filter(|line| line.starts_with("#include <"))
            .collect();
        let mut all = Vec::from_iter(headers).join("\n") + "\n#include \"show.h\"\n";
        let mut cases = String::new();
        for (index, name) in names.iter().enumerate() {
            all += &format!("namespace program{index} {{\n#include \"{name}\"\n}}\n");
            cases += &format!("case {index}: return program{index}::main();\n");
        }
        // The file of this `main` is not the user's, so no finding mentions it.
        all += &format!(
            "#line 1 \"/usr/include/all\"\nint main(int, char** words) {{ switch (atoi(words[1])) {{\n{cases}}} }}\n"
        );
        sandbox.write("all.cu", all);
        let builds_each = std::env::var_os("PARLAB_TEST_EACH_PROGRAM").is_some();
        if !builds_each {
            // Some systems' <assert.h> has no guard, and would declare its functions again in each namespace.
            for (name, source) in names.iter().zip(&sources) {
                sandbox.write(name, source.replace("#include <", "// <"));
            }
            sandbox.command("nvcc -w all.cu -o all").env("PARLAB_CUDA_COMPILER", compiler).assert().code(0);
        }
        Self { sandbox, compiler, names, builds_each }
    }

    fn run(&self, index: usize, flags: &str) -> assert_cmd::assert::Assert {
        let program = if self.builds_each {
            format!("{} --flags -w", self.names[index])
        } else {
            format!("all -- {index}")
        };
        self.sandbox
            .command(&format!("cuda exec {flags} {program}"))
            .env("PARLAB_CUDA_COMPILER", self.compiler)
            .assert()
    }

    /// The places and kinds of the findings that a program marks, and of those in `document`.
    fn marked_and_found(&self, name: &str, document: &Value) -> [BTreeSet<String>; 2] {
        let source = self.sandbox.read(name);
        let marked = source
            .lines()
            .zip(1..)
            .filter_map(|(text, line)| Some(format!("{name}:{line} {}", text.split_once("// finding: ")?.1)));
        let place = |finding: &Value| {
            format!(
                "{}:{} {}",
                finding["file"].as_str().unwrap(),
                finding["line"],
                finding["kind"].as_str().unwrap()
            )
        };
        [marked.collect(), document["findings"].as_array().unwrap().iter().map(place).collect()]
    }

    /// Compares each program with its marks, and with the card's answer if there is one.
    fn replay(&self) {
        let answers = shipped(&format!("{FOLDER}/answers.txt"));
        let mut differences = Vec::new();
        for (index, name) in self.names.iter().enumerate() {
            let ran = self.run(index, "--json");
            let document = ran.json();
            let [marked, found] = self.marked_and_found(name, &document);
            let code = if marked.is_empty() { document["exit_code"].as_i64() } else { Some(1) };
            if marked != found || ran.get_output().status.code().map(i64::from) != code {
                differences.push(format!(
                    "{name} marks {marked:?}, and got {:#} {}",
                    document["findings"], document["message"]
                ));
            }
            let answer = format!(
                "{name} exits with {}\n{}",
                document["exit_code"],
                document["printed"].as_str().unwrap()
            );
            if name.starts_with("large") {
                if document["exit_code"] != 0 || document["coverage"]["sampled_launches"] == 0 {
                    differences.push(format!("{answer}{}", document["coverage"]));
                }
            } else if !name.starts_with("mistakes")
                && !answers.split("=== ").any(|recorded| recorded == answer)
            {
                differences.push(format!("the card's answer differs from: {answer}{}", document["message"]));
            }
        }
        assert!(differences.is_empty(), "with {}:\n{}", self.compiler, differences.join("\n"));
    }

    /// What a student reads of each program that has a mistake.
    fn messages(&self) -> String {
        let faulty = self
            .names
            .iter()
            .enumerate()
            .filter(|(_, name)| self.sandbox.read(name).contains("// finding: "));
        let told = faulty.filter(|(_, name)| !name.contains("endless")).map(|(index, name)| {
            let ran = self.run(index, "");
            let printed = if name.starts_with("mistakes") { ran.stdout_text() } else { String::new() };
            format!("=== {name}\n{printed}{}", said(&ran))
        });
        told.collect::<Vec<_>>().join("\n")
    }
}

#[test]
#[cfg(target_os = "linux")]
fn the_runtime_answers_as_an_h100_did_and_each_mistake_is_found_on_its_line() {
    let suite = Suite::build("nvcc", ["runtime", "mistakes", "large"].map(programs_in).concat());
    assert!(suite.names.len() >= 80);
    suite.replay();
    insta::assert_snapshot!(suite.messages());
}

#[test]
#[cfg(target_os = "linux")]
fn thrust_cub_curand_and_cooperative_groups_answer_as_an_h100_did() {
    Suite::build("nvcc", programs_in("libraries")).replay();
}

#[test]
fn programs_from_clang_do_the_same() {
    if has_clang() {
        let mut names = ["runtime", "mistakes", "large"].map(programs_in).concat();
        names.extend(["libraries/grid_sync.cu", "libraries/tiles.cu"].map(String::from));
        names.retain(|name| !name.contains("endless"));
        Suite::build("clang", names).replay();
    }
}
