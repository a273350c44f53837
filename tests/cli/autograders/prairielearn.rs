//! PrairieLearn mounts a job at `/grade`, and runs the question's entry point as root.

use serde_json::json;

use super::container::Container;
use super::{course, read_json, right, right_after, submitted_zip};
use crate::support::shipped;

/// Whether the question's upload element lets a file of this name through. It demands those in `file-names`.
fn accepts(question: &str, name: &str) -> bool {
    assert!(!question.contains(" file-names=") && !question.contains(" file-patterns="), "{question}");
    let list = |attribute: &str| {
        let value = question.split_once(&format!(" {attribute}=\"")).unwrap().1.split('"').next().unwrap();
        value.split(", ").collect::<Vec<_>>()
    };
    let matches = |pattern: &&str| pattern.strip_prefix('*').is_some_and(|end| name.ends_with(end));
    list("optional-file-names").contains(&name) || list("optional-file-patterns").iter().any(matches)
}

#[test]
fn one_track_or_a_zip_gets_a_fraction_with_pictures_and_broken_work_costs_no_attempt() {
    let Some(container) = Container::new(course()) else { return };
    let sandbox = &container.sandbox;
    sandbox.run("package prairielearn ./sobel --course course.toml --image you/parlab --out package").code(0);
    container.build_image("package/image");
    let options = read_json(sandbox, "package/question/info.json")["externalGradingOptions"].clone();
    assert_eq!(options["image"], "you/parlab");
    let question = sandbox.read("package/question/question.html");
    std::fs::create_dir(sandbox.path("root/grade")).unwrap();
    std::fs::rename(sandbox.path("package/question/tests"), sandbox.path("root/grade/tests")).unwrap();
    let run = |variables: &str, files: &[(&str, &[u8])]| {
        assert!(files.iter().all(|(name, _)| accepts(&question, name)));
        container.hand_in("grade/student", files);
        // The results count only after an exit code of 0.
        let entry = options["entrypoint"].as_str().unwrap();
        let read = "setpriv --reuid 54399 --regid 54399 --clear-groups test -r /grade/results/results.json";
        container.run(&format!("rm -rf /grade/results; {variables} {entry}; {read}")).code(0);
        assert!(sandbox.read("root/grade/results/results.json").len() <= 1 << 20);
        read_json(sandbox, "root/grade/results/results.json")
    };
    let score = |files: &[(&str, &[u8])]| {
        let results = run("", files);
        assert_eq!(results["gradable"], true, "{results:#}");
        results["score"].clone()
    };
    let cpu = right("cpu.rs");
    assert_eq!(score(&[("cpu.rs", cpu.as_bytes())]), 0.6);
    assert_eq!(score(&[("kernel.cu", right("kernel.cu").as_bytes())]), 0.4);
    assert_eq!(score(&[("sobel.zip", &submitted_zip(sandbox))]), 1.0);

    let loud = right_after(r#"println!("{}", "\u{1}\"".repeat(200_000));"#);
    let wrong = shipped("labs/sobel/mistakes/gpu-truncation/kernel.cu");
    let half = run("", &[("cpu.rs", loud.as_bytes()), ("kernel.cu", wrong.as_bytes())]);
    assert!((0.6..1.0).contains(&half["score"].as_f64().unwrap()), "{half:#}");
    assert!(half["images"][0]["url"].as_str().unwrap().starts_with("data:image/png;base64,"));

    for (variables, work, words) in [("", "fn (", "cpu.rs:1"), ("RUSTC=absent", &cpu, "install Rust")] {
        let results = run(variables, &[("cpu.rs", work.as_bytes())]);
        assert_eq!((&results["gradable"], results.get("score")), (&json!(false), None));
        assert!(results["format_errors"][0].as_str().unwrap().contains(words), "{results:#}");
    }
}
