//! Work is read from any common archive, and what cannot be read is never a zero.

use std::io::Write;

use super::packing::{ARCHIVES, RAR, cut_short, encrypted_zip};
use super::*;

#[test]
fn every_kind_of_archive_opens_for_a_student_and_for_the_whole_download() {
    let sandbox = classroom();
    let own = |archive: Archive| {
        entry(
            &format!("class/{archive:?}.{}", archive.ending()),
            archive.pack(&[entry("sobel/cpu.rs", right())]),
        )
    };
    let mut alone = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    alone.write_all(right().as_bytes()).unwrap();
    let mut entries = ARCHIVES.map(own).to_vec();
    entries.push(entry("class/alone/cpu.rs.gz", alone.finish().unwrap()));
    for whole in ARCHIVES {
        let _ = std::fs::remove_file(sandbox.path("out/private/ledger.json"));
        sandbox.write("class", whole.pack(&entries));
        let expected = "SevenZip 30, Tar 30, TarBz2 30, TarGz 30, TarXz 30, Zip 30, alone 30";
        assert_eq!(marks(&graded(&sandbox, GRADE)), expected, "{whole:?}");
    }
}

#[test]
fn work_that_cannot_be_read_has_no_mark_until_it_is_unpacked() {
    let sandbox = classroom();
    let work = [entry("cpu.rs", right())];
    sandbox
        .write("class/rar.rar", RAR)
        .write("class/locked.zip", encrypted_zip(&work))
        .write("class/torn.7z", cut_short(Archive::SevenZip, &work))
        .write("class/java/Edges.java", "class Edges { void sobel() {} }")
        .write("class/pdf/report.pdf", "%PDF")
        .write("class/beside-wrong/cpu.rs", wrong())
        .write("class/beside-wrong/final.rar", RAR)
        .write("class/beside-right/cpu.rs", right())
        .write("class/beside-right/photos.rar", RAR);
    let class = held(&sandbox, GRADE);
    assert_eq!(marks(&class), "beside-right 30, beside-wrong -, java -, locked -, pdf -, rar -, torn -");
    insta::assert_snapshot!(reasons(&class));
    assert_eq!(sandbox.read("out/canvas.csv").lines().count(), 2);
    let page = sandbox.read("out/review.html");
    assert!(page.find("it is a rar archive").unwrap() < page.find("id=\"everyone\"").unwrap());

    sandbox.write("unpacked/rar/cpu.rs", right());
    assert_eq!(
        student(&held(&sandbox, &edited(GRADE, "grade class", "grade unpacked")), "rar")["mark"],
        30.0
    );
    assert_eq!(student(&held(&sandbox, GRADE), "rar")["mark"], 30.0, "the first download does not undo it");
}

#[test]
fn a_download_that_cannot_be_read_is_refused_whole() {
    let sandbox = classroom();
    let work = [entry("ada/cpu.rs", right()), entry("bo/cpu.rs", wrong())];
    let downloads = [
        ("locked.zip", encrypted_zip(&work)),
        ("class.rar", RAR.to_vec()),
        ("torn.tar", cut_short(Archive::Tar, &work)),
        ("torn.7z", cut_short(Archive::SevenZip, &work)),
        ("page.zip", b"<html>Sign in</html>".to_vec()),
    ];
    let refusal =
        |(name, bytes)| sandbox.write(name, bytes).run(&edited(GRADE_ZIP, "class.zip", name)).code(2).error();
    insta::assert_snapshot!(downloads.map(refusal).concat());
    assert!(!sandbox.path("out/grades.csv").exists());
}

#[test]
fn ignored_folders_count_against_no_limit() {
    let sandbox = classroom();
    let many =
        |folder: &'static str| (0..10_100).map(move |number| entry(&format!("{folder}/{number}.py"), ""));
    let with =
        |folder| Archive::Tar.pack(&many(folder).chain([entry("cpu.rs", right())]).collect::<Vec<_>>());
    sandbox
        .write("class/venv.tar", with("venv/lib"))
        .write("class/target.tar", with("target"))
        .write("class/own.tar", with("plots"));
    assert_eq!(marks(&held(&sandbox, GRADE)), "own -, target 30, venv 30");
}

#[test]
fn a_file_with_the_right_name_is_no_zero_if_the_work_may_lie_elsewhere() {
    let sandbox = classroom();
    let wide: Vec<_> = right().encode_utf16().flat_map(u16::to_le_bytes).collect();
    sandbox
        .write("class/page/cpu.rs", "<!DOCTYPE html><title>cpu.rs</title>")
        .write("class/wide/cpu.rs", wide)
        .write("class/clone/.git/HEAD", "")
        .write("class/nbody/cpu.rs", shipped("labs/nbody/solution/01-plain/cpu.rs"))
        .write("class/module/cpu.rs", "mod edges;\npub use edges::sobel;\n")
        .write("class/module/edges.rs", right())
        .write("class/second/cpu.rs", wrong())
        .write("class/second/final.rs", right())
        .write("class/tidy/cpu.rs", right())
        .write("class/tidy/old.rs", wrong());
    let class = held(&sandbox, GRADE);
    assert_eq!(marks(&class), "clone -, module 30, nbody -, page -, second -, tidy 30, wide -");
    insta::assert_snapshot!(reasons(&class));
    assert_eq!(
        student(&held(&sandbox, "class set out second --attempt 1 --why named"), "second")["mark"],
        0.0
    );

    sandbox.write("other/a/cpu.rs", "pub fn scan() {}").write("other/b/cpu.rs", "pub fn scan() { }");
    assert!(
        sandbox.run(&edited(GRADE, "grade class", "grade other")).code(2).error().contains("for another lab")
    );
}

#[test]
fn a_folder_named_after_the_function_of_a_courses_own_lab_is_not_taken_for_the_built_in_lab() {
    let sandbox = Sandbox::new();
    for part in ["lab.toml", "stub", "baseline", "solution/01-plain"] {
        sandbox.copy(&format!("labs/matmul/{part}"), &format!("hw3/{part}"));
    }
    let right = "labs/matmul/solution/01-plain/cpu.rs";
    sandbox.copy(right, "class/ada/matmul/cpu.rs").copy(right, "class/bo/hw3/cpu.rs");
    sandbox.write("class/bo/matmul/cpu.rs", "pub fn matmul() {}");
    let class = graded(&sandbox, &edited(GRADE, "./sobel", "./hw3"));
    assert_eq!(verdicts(&class), ["ada passed", "bo passed"]);
}
