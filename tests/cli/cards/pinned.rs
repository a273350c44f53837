//! The lab of many images on a stand-in card, which refuses what the real driver refuses of pinned memory.

use assert_cmd::assert::OutputAssertExt;

use super::Node;
use crate::support::{AssertExt, Sandbox};

/// The stand-in knows only the kernel for one image, so the ladder is made of solutions that use it.
#[test]
fn a_pipeline_is_timed_from_host_to_host_beside_the_link_with_its_timeline() {
    let node = Node::new(Sandbox::new(), "cards=1");
    for (from, to) in [
        ("stub", "stub"),
        ("solution/01-plain", "solution/01-plain"),
        ("variants/gpu-double-buffered", "solution/04-pinned"),
        ("variants/gpu-stream-an-image", "solution/reference"),
        ("lab.toml", "lab.toml"),
    ] {
        node.0.copy(&format!("labs/sobel-batch/{from}"), &format!("lab/{to}"));
    }
    // With no smaller size to predict from, even a busy machine measures the scored one.
    let manifest = node.0.read("lab/lab.toml").replace("min_side = 64, max_side = 640", "max_side = 4");
    let manifest = manifest.replace("    { images = ", "    # { images = ");
    let small = &manifest[..manifest.find("[[case]]\nname = \"chelsea\"").unwrap()];
    node.0.write("lab/lab.toml", small.replace("images = 3000", "images = 100"));
    let track =
        node.run("grade ./lab --solution reference --track gpu --out out --seed 1 --json").code(0).track();

    // The stand-in's events say that every operation takes 2 ms, which no clock of the whole call would.
    let own =
        track["timing"]["measurements"].as_array().unwrap().iter().rfind(|one| one["solution"] == "solution");
    let mut seconds: Vec<_> = own.unwrap()["samples"]
        .as_array()
        .unwrap()
        .iter()
        .map(|sample| sample["seconds"].as_f64().unwrap())
        .collect();
    seconds.sort_by(f64::total_cmp);
    assert_eq!(track["speed"]["seconds"], seconds[seconds.len() / 2]);
    let timeline = &track["timeline"];
    assert_eq!(
        (&timeline["input"], &timeline["operation_count"]),
        (&track["timing"]["scored_input"], &(3 * 100 + 4).into())
    );
    assert_eq!(
        timeline["operations"][0]["span"]["duration"]["nanos"], 2_000_000,
        "a hold would delay the call"
    );
    assert!(timeline["link"]["to_card"].as_f64() > Some(0.0) && timeline["link_share"].as_f64() > Some(0.0));
    let page = node.0.read("out/report.html");
    for words in ["the GPU's timeline", "from host to host", "one large copy to this card", "pinning, once"] {
        assert!(page.replace("&apos;", "'").contains(words), "{words}");
    }
    assert!(!page.contains("cannot pin"));
}

#[test]
fn a_map_task_whose_driver_is_broken_fails_with_the_doctors_words_and_does_not_simulate() {
    let Some(_) = crate::batch::hadoop::jars() else { return };
    let node = Node::new(Sandbox::new(), "cards=1");
    node.remove("driver/libcuda.so").0.write("in/a.pgm", "P2 1 1 255 7");
    let doctor = node.run("doctor --json").json();
    let check = doctor["checks"].as_array().unwrap().iter().find(|check| check["name"] == "driver").unwrap();
    assert_eq!(check["diagnosis"], "library-not-found");
    let ran = node.command("hadoop sobel-batch in -o job --local --track gpu").assert().code(3);
    let said = format!("`parlab doctor` there says of driver: {}", check["text"].as_str().unwrap());
    assert!(ran.error().contains(&said) && ran.error().contains(doctor["host"].as_str().unwrap()), "{ran:?}");
    assert!(!node.0.path("job").exists());
}
