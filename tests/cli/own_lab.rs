//! Labs of one's own: `parlab lab`, `kind = "custom"`, `edit.toml` and `parlab handout`.

use std::path::Path;

use assert_cmd::assert::{Assert, OutputAssertExt};

use crate::support::{AssertExt, Sandbox, edited, shipped};

const BASELINE: &str = "mine/baseline/cpu.rs";

fn lab_from(arguments: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("lab new mine {arguments}")).code(0);
    sandbox
}

/// The text of every file below `folder`.
fn read_tree(folder: &Path) -> String {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let text = |path: &Path| match path.is_dir() {
        true => read_tree(path),
        false => String::from_utf8_lossy(&std::fs::read(path).unwrap()).into_owned(),
    };
    entries.map(|path| text(&path)).collect()
}

#[test]
fn the_guide_takes_an_instructor_from_nothing_to_a_graded_class() {
    let sandbox = Sandbox::new();
    let guide = shipped("docs/lab-author.md");
    let shell = |script: &str| {
        let script = format!("parlab() {{ \"$PARLAB\" \"$@\"; }}\n{script}");
        sandbox.program("bash").args(["-ec", &script]).assert()
    };
    let mut said = String::new();
    for (label, body) in guide.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n')) {
        match label.split_once(' ') {
            Some((_, path)) => _ = sandbox.write(path, body),
            None if label == "sh" => said += &shell(body).code(0).stdout_text(),
            None => {}
        }
    }
    assert!(said.contains("Tolerance: `units = "), "{said}");
    assert!(!read_tree(&sandbox.path("handout")).contains("a[i * k + p]"));

    // With no baseline in the handout, a kernel still gets the diagnosis of the cpu mistake that it shares.
    let right = sandbox.read("matmul/baseline/cpu.rs");
    let kernel = sandbox.read("matmul/solution/reference/kernel.cu");
    let transposed = edited(&kernel, "b[p * n + index % n]", "b[index % n * k + p]");
    sandbox.write("handout/matmul/cpu.rs", &right).write("handout/matmul/kernel.cu", transposed);
    insta::assert_snapshot!(shell("cd handout/matmul; parlab check").code(1).stdout_text());

    // With this seed, a sum so nearly cancels that its rounding hides the factor.
    sandbox.write("tripled/cpu.rs", edited(&right, "|p| a[", "|p| 3.0 * a["));
    let tripled = sandbox.run("check matmul --dir tripled --track cpu --seed 6 --json");
    assert_eq!(tripled.outcome(), "wrong: constant-factor");

    shell("cp -r handout/matmul class/ada").code(0);
    sandbox.fix_seed("results");
    let grade = "class grade class --lab matmul --out results --correctness-only --json";
    let ada = |ran: Assert| ran.code(0).json()["students"][0]["tracks"].clone();
    let tracks = ada(sandbox.run(grade));
    assert_eq!([&tracks[0]["verdict"], &tracks[1]["diagnosis"]], ["passed", "b-transposed"]);
    // Stored results do not outlive a change of the definition.
    sandbox.edit("matmul/baseline/cpu.rs", "|p| a[", "|p| 2.0 * a[");
    let class = sandbox.run(&format!("{grade} --track cpu")).code(3).json();
    assert_eq!(class["students"][0]["tracks"][0]["diagnosis"], "constant-factor");
    assert!(class["students"][0]["no_mark"].to_string().contains("The gpu track has not been graded yet"));
}

#[test]
fn every_starting_point_passes_its_selftest() {
    for from in ["", "--from nbody", "--from fdtd"] {
        let proof = lab_from(from).run("selftest mine --json").code(0).json();
        // With only one rung, plain work would earn every point.
        for track in ["cpu", "gpu"] {
            let solutions = proof["labs"][0]["solutions"].as_array().unwrap().iter();
            let rungs = solutions.filter(|one| one["track"] == track && one["role"] == "rung");
            assert_eq!(rungs.filter(|rung| rung["solution"] != "baseline").count(), 2, "{proof}");
        }
        assert_eq!(proof["labs"][0]["proposal"]["separates"], true, "{proof}");
    }
}

#[test]
fn a_batch_lab_starts_with_a_generator() {
    lab_from("--from sobel-batch").run("selftest mine").code(0);
}

#[test]
fn other_weights_or_another_border_fail_last_years_answer() {
    let sandbox = lab_from("--from sobel");
    sandbox.copy("labs/sobel/solution/01-plain", "last-year");
    let last_year =
        || sandbox.run("check mine --dir last-year --track cpu --json").track()["verdict"].clone();
    assert_eq!(last_year(), "passed");
    sandbox.edit(BASELINE, "at.clamp(0, size - 1)", "at.rem_euclid(size)");
    assert_eq!(last_year(), "wrong");
    sandbox.edit(BASELINE, "    at.rem_euclid(size)", "    at.clamp(0, size - 1)").edit(
        BASELINE,
        "[1, 2, 1]",
        "[3, 10, 3]",
    );
    assert_eq!(last_year(), "wrong");
    // The two edits that the guide names are all that the lab needs.
    sandbox.edit("mine/solution/reference/kernel.cu", "{1, 2, 1}", "{3, 10, 3}").run("selftest mine").code(0);
}

#[test]
fn selftest_mends_a_tolerance_or_says_that_none_separates() {
    let sandbox = lab_from("");
    let proposal = |code| {
        sandbox.run("selftest mine --track cpu --json").code(code).json()["labs"][0]["proposal"].clone()
    };
    sandbox.edit("mine/lab.toml", "units = 10", "units = 1e9");
    sandbox.edit("mine/lab.toml", "units = 1e9", proposal(1)["tolerance"].as_str().unwrap());
    assert_eq!(proposal(0)["separates"], true);

    let tiny = "format = 1\nfrom = 'baseline'\ndiagnosis = 'transposed'\nreplace = [['.sum()', '.sum::<Real>() * 1.0000002']]";
    sandbox.write("mine/mistakes/tiny/edit.toml", tiny);
    let proposal = proposal(1);
    assert_eq!(proposal["separates"], false);
    assert!(
        proposal["message"]
            .as_str()
            .unwrap()
            .starts_with("No tolerance safely separates them: the mistake tiny")
    );
}

#[test]
fn an_unforeseen_mistake_is_named_by_its_pattern() {
    let sandbox = lab_from("");
    for (from, to, diagnosis) in [
        ("*y = (0..columns)", "let _: Real = (0..columns)", "nothing-written"),
        ("y.iter_mut()", "y[..rows / 4 * 4].iter_mut()", "unwritten-tail"),
        (".enumerate()", ".enumerate().skip(1)", "unwritten-values"),
        (".sum()", ".sum::<Real>() / 0.0", "not-a-number"),
        ("(0..columns)", "(0..columns / 2 * 2)", "inputs-lost"),
        ("x[column]", "x[column].abs()", "unknown"),
    ] {
        sandbox.write("work/cpu.rs", edited(&sandbox.read(BASELINE), from, to));
        assert_eq!(
            sandbox.run("check mine --dir work --track cpu --json").outcome(),
            format!("wrong: {diagnosis}")
        );
    }
}

#[test]
fn a_fault_in_the_lab_is_the_authors_and_names_its_line() {
    let mut said = String::new();
    for (file, from, to) in [
        ("lab.toml", "uniform(-1, 1)", "unifrom(-1, 1)"),
        ("lab.toml", "uniform(-1, 1)", "uniform(1)"),
        ("lab.toml", "terms = \"columns\"", "terms = \"colums\""),
        ("lab.toml", "2 * rows * columns", "rows ^ 2"),
        ("lab.toml", "name = \"x\"", "name = \"x) {} //\""),
        ("lab.toml", "role = \"out\", terms = \"columns\", term = \"rms(a) * rms(x)\"", "role = \"in\""),
        ("lab.toml", "rows = 17, columns = 5", "rows = 17"),
        ("lab.toml", "rows = 17, columns = 5", "rows = 1e5, columns = 1e5"),
        ("lab.toml", "kind = \"custom\"", "kind = \"sobel\""),
        ("baseline/cpu.rs", "assert_eq!(a.len(), rows * columns)", "assert!(rows < 17, \"too many\")"),
        ("baseline/cpu.rs", "y.iter_mut()", "y.iter_mut().skip(1)"),
        ("baseline/cpu.rs", "rows: usize, columns", "rows: u32, columns"),
        ("solution/01-plain/edit.toml", "y.iter_mut()", "y.iter()"),
        ("solution/01-plain/edit.toml", "\"baseline\"", "\"reference\""),
    ] {
        let sandbox = lab_from("");
        sandbox.write("work/cpu.rs", sandbox.read(BASELINE)).edit(&format!("mine/{file}"), from, to);
        let whose = if file.starts_with("solution") { "--solution reference" } else { "--dir work" };
        let ran = sandbox.run(&format!("check mine {whose} --track cpu")).code(2);
        said += &ran.error().lines().take(2).map(|line| format!("{line}\n")).collect::<String>();
    }
    insta::assert_snapshot!(said);
}

#[test]
fn nothing_is_overwritten_and_no_solution_is_handed_out() {
    let sandbox = lab_from("");
    sandbox.write("mine/notes.txt", "exam question").write("taken/work.rs", "mine");
    for command in ["lab new taken", "handout mine --out taken"] {
        assert_eq!(
            sandbox.run(command).code(2).error(),
            "error: taken: this exists already; name a new folder\n"
        );
    }
    sandbox.run("handout mine sobel --out week.zip").code(0);
    let mut archive = zip::ZipArchive::new(std::fs::File::open(sandbox.path("week.zip")).unwrap()).unwrap();
    archive.extract(sandbox.path("")).unwrap();
    let text = read_tree(&sandbox.path("week"));
    assert!(text.contains("pub fn matvec") && text.contains("pub fn sobel"));
    assert!(
        ["exam question", "x[column]).sum", "sum +=", "saturating_sub(1)"]
            .iter()
            .all(|secret| !text.contains(secret))
    );
    // Students can change their copy of the lab, so it never grades code that is not trusted.
    assert!(sandbox.run("check mine --dir week --confined").code(2).error().contains("student's copy"));

    sandbox.write("mine/stub/cpu.rs", sandbox.read(BASELINE));
    assert!(sandbox.run("handout mine").code(2).error().contains("its cpu track is the solution baseline"));
}

#[test]
fn a_handout_with_the_baseline_times_and_plots_also_from_a_bundle() {
    let sandbox = lab_from("");
    sandbox.edit("mine/lab.toml", "rows = 2048, columns = 2048", "rows = 64, columns = 64");
    sandbox.edit(
        "mine/lab.toml",
        "{ rows = 512, columns = 512 }, { rows = 1024, columns = 1024 }",
        "{ rows = 32, columns = 32 }",
    );
    sandbox.run("handout mine --with-baseline").code(0);
    sandbox.write("handout/mine/cpu.rs", sandbox.read(BASELINE));
    sandbox.run("build --dir handout --target-cpu native").code(0);
    for source in ["--dir handout", "--bundle parlab.bundle"] {
        let track = sandbox.run(&format!("grade {source} --track cpu --seed 1 --json")).code(0).track();
        assert!(track["speed"]["speedup"].as_f64() > Some(0.0), "{track}");
        assert_eq!([&track["score"]["earned"], &track["score"]["withheld"]], [25.0, 10.0]);
        assert!(sandbox.read("parlab-report/report.html").contains("<svg"));
    }
}

#[test]
fn a_bundle_of_a_handout_without_the_baseline_carries_its_answers() {
    let sandbox = lab_from("");
    sandbox.run("handout mine").code(0);
    sandbox.write("handout/mine/cpu.rs", sandbox.read(BASELINE));
    sandbox.run("build --dir handout --target-cpu native").code(0);
    assert_eq!(
        sandbox.run("grade --bundle parlab.bundle --track cpu --seed 1 --json").code(0).outcome(),
        "passed"
    );
}

#[test]
fn a_bundle_carries_the_oracle_and_the_mistakes() {
    let sandbox = lab_from("");
    let wrong = edited(&sandbox.read(BASELINE), "a[row * columns + column]", "a[column * rows + row]");
    sandbox.write("class/ada/cpu.rs", wrong).fix_seed("out");
    sandbox.run("build mine --dir class/ada --target-cpu native -o one.bundle").code(0);
    sandbox.run("class build class --lab mine --target-cpu native -o class.bundle").code(0);
    let without_rust = |arguments: &str| sandbox.command(arguments).env("RUSTC", "absent").assert();
    assert_eq!(without_rust("check --bundle one.bundle --track cpu --json").outcome(), "wrong: transposed");
    let class =
        without_rust("class grade class --lab mine --bundle class.bundle --out out --json").code(0).json();
    assert_eq!(class["students"][0]["tracks"][0]["diagnosis"], "transposed");
}

#[test]
fn a_table_of_the_users_own_is_read_or_refused() {
    let sandbox = Sandbox::new();
    let run = |text: &str| sandbox.write("in.csv", text).run("run reduce in.csv -o sum.txt");
    run("\u{feff}Height\r\n1.5\r\n\r\n\"2.25\",\r\n-1e1 # a note\r\n").code(0);
    assert_eq!(sandbox.read("sum.txt"), "-6.25\n");
    let people = "name,height,weight\nAda,1.5,60\nBo,2,70\n";
    assert!(run(people).code(2).error().contains("choose among them with --set column=NAME"));
    sandbox.run("run reduce in.csv -o sum.txt --set column=weight").code(0);
    assert_eq!(sandbox.read("sum.txt"), "130.0\n");
    for (text, cause) in [
        ("1\n2,5\n", "line 2: 2 columns"),
        ("1\n#N/A\n", "line 2: \"#N/A\" is not"),
        ("x\nn/a\n1\n", "line 2: \"n/a\" is not"),
        ("", "no numbers"),
    ] {
        assert!(run(text).code(2).error().contains(cause), "{text}");
    }
}

#[test]
fn diverge_blames_no_solution_for_an_oracle_that_fails() {
    let sandbox = lab_from("");
    sandbox.write("work/cpu.rs", sandbox.read(BASELINE)).edit(
        BASELINE,
        "y.iter_mut()",
        "y.iter_mut().skip(1)",
    );
    let ran = sandbox.run("diverge mine cpu cpu --dir work").code(2);
    assert!(ran.error().contains("baseline/cpu.rs gave no answer"), "{ran:?}");
}
