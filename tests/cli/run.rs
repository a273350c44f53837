//! `parlab run` on real data, against published answers.

use parlab_reference::formats::bodies::Bodies;
use parlab_reference::formats::image::Gray;
use sha2::{Digest, Sha256};

use crate::support::{AssertExt, Sandbox, shipped};

fn image(sandbox: &Sandbox, path: &str) -> Gray {
    Gray::decode(&std::fs::read(sandbox.path(path)).unwrap()).unwrap()
}

/// The largest difference in any coordinate of two tables' positions.
fn farthest(a: &str, b: &str) -> f64 {
    let [a, b] = [a, b].map(|table| Bodies::read(table.as_bytes()).unwrap().0.position);
    assert_eq!(a.len(), b.len());
    a.as_flattened().iter().zip(b.as_flattened()).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max)
}

/// The digests are of what OpenCV and SciPy both give.
#[test]
fn the_photographs_give_the_known_edges() {
    let sandbox = Sandbox::new();
    for (photo, track, digest) in [
        ("camera", "cpu", "c4675565d2040af8610c3d31a362c71e15016b01301015434583fdbb82b47363"),
        ("astronaut", "cpu", "399b573cae3b02ae3f9d39e2003eadc05484a384634f6ca59a1847d245df7de1"),
        ("coffee", "cpu", "c28d420ba2fd453eabf45f67f6ce53b35bc4b2dc42b128790af56d0fc9476d38"),
        ("chelsea", "cpu", "4523bb81c4749cadfad0b14d143ef0c39eef560b4a00e508206b382f29cbc365"),
        ("chelsea", "gpu", "4523bb81c4749cadfad0b14d143ef0c39eef560b4a00e508206b382f29cbc365"),
    ] {
        sandbox.copy(&format!("datasets/photos/{photo}.png"), "in.png");
        let ran = sandbox.run(&format!("run sobel in.png -o out.png --track {track} --json")).code(0).json();
        assert_eq!(ran["compute_seconds"].is_number(), track == "cpu", "the simulator has no times");
        assert_eq!(format!("{:x}", Sha256::digest(image(&sandbox, "out.png").pixels)), digest, "{photo}");
    }
}

#[test]
fn a_pgm_is_read_and_a_jpeg_is_turned_upright() {
    let sandbox = Sandbox::new();
    sandbox
        .write("in.pgm", "P2 3 3 255\n10 10 10 10 10 50 10 50 50\n")
        .run("run sobel in.pgm -o out.pgm")
        .code(0);
    assert_eq!(image(&sandbox, "out.pgm").pixels, [0, 57, 126, 57, 170, 179, 126, 179, 57]);

    let jpeg = Gray { width: 24, height: 8, pixels: vec![90; 24 * 8] }.encode("jpg").unwrap();
    let orientation_6 =
        b"\xff\xe1\0\x22Exif\0\0MM\0\x2a\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
    sandbox.write("in.jpg", [&jpeg[..2], orientation_6, &jpeg[2..]].concat());
    assert_eq!(sandbox.run("run sobel in.jpg -o out.png --json").code(0).json()["input"], "8 x 24 pixels");
}

#[test]
fn the_jovian_planets_end_with_the_published_energy() {
    let sandbox = Sandbox::new();
    let ran = sandbox
        .copy("datasets/nbody/jovian.txt", "in.txt")
        .run("run nbody in.txt -o out.txt --steps 1000 --dt 0.01");
    assert!(ran.code(0).stdout_text().ends_with("energy before: -0.169075164\nenergy after: -0.169087605\n"));
}

#[test]
fn the_figure_eight_closes_and_the_pleiades_reach_their_places() {
    let sandbox = Sandbox::new();
    sandbox.copy("datasets/nbody", ".");
    sandbox.run("run nbody figure-eight.txt -o out.txt --steps 10000 --dt 0.000632591398").code(0);
    assert!(farthest(&sandbox.read("out.txt"), &sandbox.read("figure-eight.txt")) < 1.05e-3);
    sandbox.run("run nbody pleiades.txt -o out.txt --steps 300000 --dt 0.00001").code(0);
    assert!(farthest(&sandbox.read("out.txt"), &sandbox.read("pleiades-at-3.txt")) < 3.75e-4);
}

#[test]
fn the_earth_goes_round_the_sun_in_si_units_and_f32() {
    let sandbox = Sandbox::new();
    sandbox.write("in.csv", "mass,x,y,z,vx,vy,vz\n1.989e30,0,0,0,0,0,0\n5.972e24,1.496e11,0,0,0,29788,0\n");
    sandbox
        .run("run nbody in.csv -o out.csv --steps 8766 --dt 3600 --gravity 6.674e-11 --precision f32")
        .code(0);
    assert!(farthest(&sandbox.read("out.csv"), &sandbox.read("in.csv")) < 0.01 * 1.496e11);
}

#[test]
fn bad_input_is_refused_with_its_cause_and_nothing_is_lost() {
    let sandbox = Sandbox::new();
    let photo = std::fs::read(crate::support::repository("datasets/photos/camera.png")).unwrap();
    sandbox
        .write("cut.png", &photo[..5000])
        .write("photo.png", &photo)
        .write("empty.png", "")
        .write("cpu.rs", "mine");
    sandbox.write("huge.pgm", "P5 900000 900000 255\n").write("short.txt", "1 0 0 0 0 0 0\n1 2 3\n");
    sandbox.write("in.txt", shipped("datasets/nbody/jovian.txt")).write("out.png", "earlier");
    let calls = [
        "run sobel absent.png -o out.png",
        "run sobel cut.png -o out.png",
        "run sobel empty.png -o out.png",
        "run sobel huge.pgm -o out.png",
        "run sobel in.txt -o out.png",
        "run sobel photo.png -o photo.png",
        "run sobel photo.png -o out.webp",
        "run sobel photo.png -o out.png --steps 3",
        "run nbody short.txt -o out.txt --steps 1 --dt 1",
        "run nbody in.txt -o out.txt --dt 1",
        "run nbody in.txt -o out.txt --steps 1 --dt nan",
        "run nbody in.txt -o cpu.rs --steps 1 --dt 1",
    ];
    insta::assert_snapshot!(
        calls.map(|call| format!("$ {call}\n{}", sandbox.run(call).code(2).error())).concat()
    );
    assert_eq!([sandbox.read("out.png"), sandbox.read("cpu.rs")], ["earlier", "mine"]);
}
