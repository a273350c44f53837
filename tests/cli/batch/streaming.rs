//! `parlab run sobel-batch`.

use parlab_reference::formats::image::Gray;
use parlab_reference::formats::sequence_file::{Compression, Reader};

use super::{Files, decoded, edges, histogram, images, sequence};
use crate::support::{AssertExt, Sandbox};

#[test]
fn a_folder_and_a_sequence_file_each_go_to_either_on_both_tracks() {
    let sandbox = Sandbox::new();
    let files = images(30, 40);
    sandbox.write_all("in", &files).write("in.seq", sequence(&files, Compression::Block));
    for (input, output, flags) in [
        ("in", "a", ""),
        ("in", "b.seq", "--compression record --track gpu"),
        ("in.seq", "c", "--device sim"),
        ("in.seq", "d.seq", ""),
    ] {
        let ran = sandbox.run(&format!("run sobel-batch {input} -o {output} {flags} --json")).code(0).json();
        assert!(decoded(&sandbox.contents(output)) == edges(&files), "{input} to {output}");
        assert_eq!(ran["histogram"], serde_json::json!(histogram(&files)));
        assert_eq!((&ran["items"], ran["compute_seconds"].is_number()), (&30.into(), flags.is_empty()));
    }
    let written = std::fs::read(sandbox.path("b.seq")).unwrap();
    assert_eq!(Reader::new(written.as_slice()).unwrap().compression(), Compression::Record);
}

#[test]
fn what_is_no_image_is_reported_and_skipped_and_the_rest_keep_their_names() {
    let sandbox = Sandbox::new();
    let png = images(1, 30).pop_first().unwrap().1;
    let image = Gray::decode(&png).unwrap();
    let good = [
        ("a.PNG", png.clone()),
        ("trip/b.jpg", image.encode("jpg").unwrap()),
        ("trip/ü.pgm", image.encode("pgm").unwrap()),
    ];
    sandbox.write_all("in", &good.map(|(name, file)| (name.to_owned(), file)).into());
    sandbox.write("in/cut.png", &png[..60]).write("in/notes.txt", "SEQUEL").write("in/empty.png", "");
    sandbox
        .write("in/huge.pgm", "P5 900000 900000 255\n")
        .write("in/.DS_Store", "x")
        .write("in/Thumbs.db", "x");
    std::os::unix::fs::symlink("..", sandbox.path("in/trip/loop")).unwrap();
    let ran = sandbox.run("run sobel-batch in -o out").code(0);
    let said = ran.stderr_text();
    let skips: Vec<_> = said.lines().filter(|line| line.starts_with("Skipped")).collect();
    insta::assert_snapshot!(skips.join("\n"));
    assert!(
        ran.stdout_text().starts_with("Wrote out: 3 images") && ran.stdout_text().ends_with("Skipped 5.\n"),
        "{ran:?}"
    );
    assert_eq!(
        sandbox.contents("out").into_keys().collect::<Vec<_>>(),
        ["a.PNG", "trip/b.jpg.png", "trip/ü.pgm"]
    );
}

#[test]
fn keys_stay_inside_the_folder_and_no_result_replaces_another() {
    let sandbox = Sandbox::new();
    let png = images(1, 9).pop_first().unwrap().1;
    let absolute = sandbox.path("outside.png").display().to_string();
    let keys = ["../up.png", &absolute, "twice.png", "./twice.png", "", &"x".repeat(300), "nul\0.png"]
        .map(str::to_owned);
    sandbox.write("in.seq", sequence(keys.iter().map(|key| (key, &png)), Compression::None));
    let ran = sandbox.run("run sobel-batch in.seq -o out --json").code(0).json();
    assert_eq!((&ran["items"], &ran["skipped_count"]), (&3.into(), &4.into()), "{ran}");
    assert_eq!(
        sandbox.contents("out").into_keys().collect::<Vec<_>>(),
        [".png", &absolute[1..], "twice.png"]
    );
    assert!(!sandbox.path("up.png").exists() && !sandbox.path("outside.png").exists());
}

#[test]
fn a_truncated_file_is_an_error_that_keeps_what_was_done() {
    let sandbox = Sandbox::new();
    let files = images(10, 30);
    let first: Files = files.clone().into_iter().take(7).collect();
    let cut = sequence(&first, Compression::None).len() + 20;
    sandbox.write("in.seq", &sequence(&files, Compression::None)[..cut]);
    for output in ["out", "out.seq"] {
        let ran = sandbox.run(&format!("run sobel-batch in.seq -o {output}")).code(2);
        let said = "error: in.seq: the file is cut short after 7 records; copy it again\nWhat was done until then is kept:";
        assert_eq!(ran.error(), format!("{said} {output} has 7 images.\n"));
        assert!(decoded(&sandbox.contents(output)) == edges(&first));
    }
}

#[test]
fn a_long_stream_is_cut_into_calls_of_one_process_and_a_crash_keeps_the_earlier_ones() {
    let sandbox = Sandbox::plain_but(
        "sobel-batch",
        "cpu.rs",
        "    images(input,",
        "    if sizes.len() == 8 { panic!(\"late\") }
        static CALLS: std::sync::atomic::AtomicU32 = std::sync::atomic::AtomicU32::new(0);
        println!(\"call {}\", CALLS.fetch_add(1, std::sync::atomic::Ordering::Relaxed));
        images(input,",
    );
    let names: Vec<_> = (0..2 * 4096 + 8).map(|number| format!("{number}.pgm")).collect();
    let pgm = b"P5 1 1 255\nx".to_vec();
    sandbox.write("in.seq", sequence(names.iter().map(|name| (name, &pgm)), Compression::None));
    let ran = sandbox.run("run sobel-batch in.seq -o out.seq --dir .").code(1);
    assert!(ran.stderr_text().contains("| call 0\n| call 1\n") && ran.error().contains("late"), "{ran:?}");
    assert_eq!(sandbox.contents("out.seq").len(), 2 * 4096);
}

#[test]
fn a_wrong_call_names_its_cause_and_loses_nothing() {
    let sandbox = Sandbox::new();
    let files = images(2, 9);
    let whole = sequence(&files, Compression::Record);
    let with = |from: &str, to: &str| {
        let at = whole.windows(from.len()).position(|window| window == from.as_bytes()).unwrap();
        [&whole[..at], to.as_bytes(), &whole[at + to.len()..]].concat()
    };
    sandbox
        .write_all("in", &files)
        .write("out.seq", "earlier")
        .write("texts/a.txt", "a")
        .write("cut.seq", &whole[..40]);
    sandbox.write("snappy.seq", with("DefaultCodec", ".SnappyCodec")).write("long.seq", with("Text", "Long"));
    let calls = [
        "run sobel-batch absent -o out.seq",
        "run sobel-batch in/000.png -o out.seq",
        "run sobel-batch texts -o out.seq",
        "run sobel-batch cut.seq -o out.seq",
        "run sobel-batch snappy.seq -o out.seq",
        "run sobel-batch long.seq -o out.seq",
        "run sobel-batch in -o in",
        "run sobel-batch in -o in/edges",
        "run sobel-batch in -o edges.png",
        "run sobel-batch in -o out --compression block",
        "run sobel-batch in -o out.seq --steps 3",
        "run sobel in/000.png -o out.png --compression block",
        "hadoop sobel in -o job",
        "hadoop sobel-batch in -o texts",
    ];
    insta::assert_snapshot!(
        calls.map(|call| format!("$ {call}\n{}", sandbox.run(call).code(2).error())).concat()
    );
    assert_eq!((sandbox.read("out.seq").as_str(), sandbox.contents("in")), ("earlier", files));
}
