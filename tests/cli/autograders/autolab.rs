//! Tango copies a job's files to `/home/autolab`. Its driver moves that folder into the home of `autograde`, and runs
//! `make` there as that user, with both outputs in one file.

use serde_json::{Value, json};

use super::container::Container;
use super::{HANG, course, right, right_after, submitted_zip};
use crate::support::{AssertExt, edited, shipped};

const START: &str = r#"
    rm -rf /home/autograde/*
    install -d -o autolab /home/autolab
    cd /home
    cp -r mount/* autolab/
    setpriv --reuid autolab --regid autolab --init-groups touch output/feedback
    mv autolab autograde/
    cd autograde
    chown -R autograde:autograde autolab
    cd autolab
    HOME=/home/autolab prlimit --nproc=100 --fsize=104857600 \
        setpriv --reuid autograde --regid autograde --init-groups make >../output.log 2>&1 &
"#;

/// The scores that Autolab takes from a job's output. Wherever this would panic, it stores a zero for every problem.
#[track_caller]
fn stored(output: &str) -> Value {
    let last = output.trim_end().lines().last().unwrap();
    let colon_after_word =
        last.as_bytes().windows(2).any(|pair| pair[0].is_ascii_alphanumeric() && pair[1] == b':');
    let scores = serde_json::from_str::<Value>(last).unwrap_or_default()["scores"].clone();
    let is_problem = |name: &String| ["cpu", "gpu"].contains(&name.as_str());
    let is_sound =
        scores.as_object().is_some_and(|scores| !scores.is_empty() && scores.keys().all(is_problem));
    assert!(is_sound && !colon_after_word, "{output}");
    scores
}

#[test]
fn a_job_runs_as_autograde_and_whatever_befalls_it_is_no_zero() {
    let Some(container) = Container::new(course()) else { return };
    let sandbox = &container.sandbox;
    sandbox.edit("course.toml", "seed", "out_of = 100\nseed");
    let packaged = sandbox.run("package autolab ./sobel --course course.toml").code(0);
    insta::assert_snapshot!(packaged.stderr_text() + &packaged.stdout_text());
    container.build_image("sobel-autolab/image");
    let [makefile, archive] = ["autograde-Makefile", "autograde.tar"]
        .map(|name| std::fs::read(sandbox.path("sobel-autolab").join(name)).unwrap());
    let job = |name: &str, work: &[u8], before: &str, until: &str| {
        container
            .hand_in("home/mount", &[("Makefile", &makefile), ("autograde.tar", &archive), (name, work)]);
        container.run(&format!("{before}\n{START}\n{until}\ncat ../output.log")).code(0).stdout_text()
    };
    let graded = |name: &str, work: &[u8]| {
        let output = job(name, work, "", "wait");
        eprintln!("{output}");
        stored(&output)
    };

    let zip = submitted_zip(sandbox);
    // The work is late by the course file, which is Autolab's to charge.
    assert_eq!(graded("handin.zip", &zip), json!({ "cpu": 60.0, "gpu": 40.0 }));
    let prying = r#"assert!(std::fs::read("/home/mount/autograde.tar").is_err());"#;
    assert_eq!(graded("handin.c", right_after(prying).as_bytes()), json!({ "cpu": 60.0, "gpu": 0.0 }));
    let forged = edited(&right("kernel.cu"), "return;", "return;\n#error {\"scores\":{\"gpu\":40}}\n");
    assert_eq!(graded("handin.zip", forged.as_bytes()), json!({ "cpu": 0.0, "gpu": 0.0 }));

    // Tango's cap on a file's size leaves less room for pinned memory than the lab does.
    let host = shipped("labs/sobel/stub/gpu.rs");
    let (head, body) = host.split_at(host.find("    let ").unwrap());
    let host = format!("{head}    let _staging = gpu.alloc_pinned::<u8>(60 << 20)?;\n{body}");
    let pinning = [("gpu.rs", host), ("kernel.cu", right("kernel.cu"))];
    assert_eq!(graded("handin.zip", &parlab_base::files::zip(pinning).unwrap()), json!({ "cpu": 0.0 }));

    let [one, other] = [right("cpu.rs"), right_after("let _other = 1;")];
    let kernel = right("kernel.cu");
    let two_answers =
        [("a/cpu.rs", one.as_bytes()), ("b/cpu.rs", other.as_bytes()), ("kernel.cu", kernel.as_bytes())];
    assert_eq!(graded("handin.zip", &parlab_base::files::zip(two_answers).unwrap()), json!({ "gpu": 40.0 }));

    let nothing = json!({ "cpu": null, "gpu": null });
    let time_out = "until pgrep -u autograde -fx solution >/dev/null || ! kill -0 $!; do sleep 0.05; done; kill -KILL $!";
    assert_eq!(stored(&job("handin.zip", right_after(HANG).as_bytes(), "", time_out)), nothing);
    for (fault, words) in [
        ("export RUSTC=absent", "install Rust"),
        ("export PARLAB_SKIP_LAYERS=landlock", "Landlock"),
        ("truncate -s 100 /home/mount/autograde.tar", "The autograder failed"),
        ("chown -R autolab /opt/parlab/private", "Permission denied"),
    ] {
        let output = job("handin.zip", &zip, fault, "wait");
        assert!(stored(&output) == nothing && output.contains(words), "{output}");
    }
}
