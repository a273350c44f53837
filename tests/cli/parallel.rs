//! The points for `parallel`: for work that is shared, and for work that only looks so.

use serde_json::Value;

use crate::mpi::has_mpi;
use crate::support::{AssertExt, Sandbox, edited, shipped};

/// Shares Sobel's rows in the way that the file `WAY` names, so that one build serves every test.
const SOBEL: &str = r#"
use rayon::prelude::*;
use std::hint::{black_box, spin_loop};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{LazyLock, Mutex};
use std::thread;

static WAY: LazyLock<String> = LazyLock::new(|| std::fs::read_to_string("WAY_FILE").unwrap());

fn filter(input: &[u8], row: &mut [u8], y: usize, width: usize) {
    let (up, down) = (y.saturating_sub(1), (y + 1).min(input.len() / width - 1));
    for (x, pixel) in row.iter_mut().enumerate() {
        let (left, right) = (x.saturating_sub(1), (x + 1).min(width - 1));
        let at = |x: usize, y: usize| i32::from(input[y * width + x]);
        let column = |x| at(x, up) + 2 * at(x, y) + at(x, down);
        let line = |y| at(left, y) + 2 * at(x, y) + at(right, y);
        let (gx, gy) = (column(right) - column(left), line(down) - line(up));
        *pixel = ((gx * gx + gy * gy) as f32).sqrt().round().min(255.0) as u8;
    }
}

pub fn sobel(input: &[u8], output: &mut [u8], width: usize, height: usize) {
    let row = |(y, row): (usize, &mut [u8])| filter(input, row, y, width);
    let strip = |first: usize, rows: &mut [u8]| (first..).zip(rows.chunks_mut(width)).for_each(row);
    let on_threads = |count: usize, output: &mut [u8], task: &(dyn Fn(usize, &mut dyn FnMut()) + Sync)| {
        let rows = height.div_ceil(count);
        thread::scope(|scope| {
            for (number, part) in output.chunks_mut(rows * width).enumerate() {
                scope.spawn(move || task(number, &mut || strip(number * rows, part)));
            }
        });
    };
    let beside_seven = |output: &mut [u8], other: &(dyn Fn(&AtomicBool) + Sync)| {
        let done = AtomicBool::new(false);
        thread::scope(|scope| {
            (0..7).for_each(|_| _ = scope.spawn(|| other(&done)));
            strip(0, output);
            done.store(true, SeqCst);
        });
    };
    let whole = || {
        let mut own = vec![0; width * height];
        strip(0, &mut own);
        own
    };
    let (lock, turn) = (Mutex::new(()), AtomicUsize::new(0));
    match if height > 100 { WAY.as_str() } else { "" } {
        "a thread a core" => on_threads(thread::available_parallelism().unwrap().get(), output, &|_, work| work()),
        "four threads" => on_threads(4, output, &|_, work| work()),
        "two threads" => on_threads(2, output, &|_, work| work()),
        "a queue" => output.chunks_mut(width).enumerate().par_bridge().for_each(row),
        "one chunk" => output.par_chunks_mut(width * height).for_each(|all| strip(0, all)),
        "a lock around all" => output.par_chunks_mut(width).enumerate().for_each(|task| {
            let _held = lock.lock();
            row(task);
        }),
        "spinning for a turn" => on_threads(8, output, &|number, work| {
            while turn.load(SeqCst) != number {
                spin_loop();
            }
            work();
            turn.store(number + 1, SeqCst);
        }),
        "spinners" => beside_seven(output, &|done| while !done.load(SeqCst) { spin_loop() }),
        "copies" => beside_seven(output, &|_| strip(0, black_box(&mut vec![0; width * height]))),
        "the whole job on four threads" => thread::scope(|scope| {
            let copies = [(); 4].map(|()| scope.spawn(whole));
            output.copy_from_slice(&copies.map(|copy| copy.join().unwrap())[2]);
        }),
        "the whole job in six tasks" => {
            output.copy_from_slice(&(0..6).into_par_iter().map(|_| whole()).collect::<Vec<_>>()[0])
        }
        "rows that are collected" => {
            let own = |y| {
                let mut own = vec![0; width];
                row((y, &mut own));
                own
            };
            output.copy_from_slice(&(0..height).into_par_iter().map(own).collect::<Vec<_>>().concat())
        }
        "a copy of the input" => {
            let (input, mut own) = (input.to_vec(), vec![0; width * height]);
            own.par_chunks_mut(width).enumerate().for_each(|(y, row)| filter(&input, row, y, width));
            output.copy_from_slice(&own)
        }
        "padding" => {
            (0..64).into_par_iter().for_each(|_| (0..width * height).for_each(|turn| _ = black_box(turn)));
            strip(0, output);
        }
        _ => strip(0, output),
    }
}
"#;

const SOBEL_LAB: &str = r#"
format = 1
kind = "sobel"
title = "Edges"
tracks.cpu = { files = ["cpu.rs"], points = { parallel = 15 }, parallel.input = { width = 4096, height = 4096 } }
case = [{ name = "primes", input = { width = 17, height = 5 } }]
"#;

/// The points for `parallel`, and the whole track.
fn graded(sandbox: &Sandbox, arguments: &str) -> (f64, Value) {
    let track = sandbox.run(&format!("grade {arguments} --correctness-only --seed 1 --json")).code(0).track();
    let part = track["score"]["parts"].as_array().unwrap().iter().find(|part| part["name"] == "parallel");
    (part.unwrap()["earned"].as_f64().unwrap_or_else(|| panic!("{track:#}")), track)
}

#[track_caller]
fn assert_earns(sandbox: &Sandbox, arguments: &str, way: &str, range: std::ops::RangeInclusive<f64>) {
    let (points, track) = graded(sandbox, arguments);
    assert!(range.contains(&points), "{way} earned {points}: {}", track["parallel"]);
}

fn sobel_in_many_ways() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy("labs/sobel/stub", "edges/stub").write("edges/lab.toml", SOBEL_LAB);
    sandbox.write("mine/cpu.rs", edited(SOBEL, "WAY_FILE", sandbox.path("way").to_str().unwrap()));
    sandbox
}

#[test]
fn threads_earn_for_work_that_they_share_and_not_for_looking_busy() {
    let sandbox = sobel_in_many_ways();
    let shared = ["a thread a core", "four threads", "a queue"].map(|way| (way, 15.0..=15.0));
    let unshared = ["one chunk", "a lock around all", "spinning for a turn", "spinners", "copies", "padding"];
    for (way, range) in
        shared.into_iter().chain([("two threads", 6.0..=9.0)]).chain(unshared.map(|way| (way, 0.0..=1.0)))
    {
        sandbox.write("way", way);
        assert_earns(&sandbox, "./edges --dir mine", way, range);
    }
}

#[test]
fn work_in_arrays_of_ones_own_earns_unless_each_holds_the_whole_job() {
    let sandbox = sobel_in_many_ways();
    for (way, points) in [
        ("rows that are collected", 15.0),
        ("a copy of the input", 15.0),
        ("the whole job on four threads", 0.0),
        ("the whole job in six tasks", 0.0),
    ] {
        sandbox.write("way", way);
        assert_earns(&sandbox, "./edges --dir mine", way, points..=points);
    }
}

/// Most of an input can change without a change to its largest value, and yet all of it must be read.
#[test]
fn reading_values_that_do_not_decide_the_answer_is_still_work() {
    let sandbox = Sandbox::new();
    let manifest = r#"
        format = 1
        kind = "custom"
        title = "The largest"
        problem.function = "largest"
        problem.parameters = [
            { name = "values", type = "u8", shape = ["n"] },
            { name = "top", type = "u8", shape = [1], role = "out" },
        ]
        problem.size = { count = "n", unit = "values" }
        problem.work = { count = "n", unit = "values" }
        tracks.cpu = { files = ["cpu.rs"], points = { parallel = 15 }, parallel.input = { n = 1_000_000 } }
        case = [{ name = "few", input = { n = 5 } }]
    "#;
    let source = |walk: &str| {
        let slowly = "|&value| (0..64).fold(value, |value, _| std::hint::black_box(value))";
        format!(
            "#[allow(unused_imports)] use rayon::prelude::*;
             pub fn largest(values: &[u8], top: &mut [u8]) {{ top[0] = values.{walk}().map({slowly}).max().unwrap(); }}"
        )
    };
    sandbox.write("top/lab.toml", manifest).write("top/baseline/cpu.rs", source("iter"));
    sandbox.write("top/stub/cpu.rs", "").write("mine/cpu.rs", source("par_iter"));
    assert_earns(&sandbox, "./top --dir mine", "a maximum", 15.0..=15.0);
}

#[test]
fn a_kernel_earns_by_the_multiprocessors_that_it_could_keep_busy() {
    let sandbox = Sandbox::new();
    let kernel = |body: &str| {
        let head = r#"extern "C" __global__ void reduce(const float* values, float* total, int n)"#;
        sandbox.write("mine/kernel.cu", format!("{head} {{\n{body}\n}}\n"));
    };
    let manifest = shipped("labs/reduce/lab.toml");
    let first_large = manifest.find("[[case]]\nname = \"large\"").unwrap();
    sandbox.copy("labs/reduce", "sum").write("sum/lab.toml", &manifest[..first_large]);
    let host = shipped("labs/reduce/stub/gpu.rs");
    sandbox.write("mine/gpu.rs", &host);
    for (way, threads, range) in
        [("a warp", 32, 0.0..=0.1), ("a block", 256, 8.0..=9.0), ("16 blocks", 4096, 15.0..=15.0)]
    {
        kernel(&format!(
            "int first = blockIdx.x * blockDim.x + threadIdx.x;
             if (first >= {threads}) return;
             float sum = 0;
             for (int i = first; i < n; i += {threads}) sum += values[i];
             atomicAdd(total, sum);"
        ));
        let shape = format!("grid_dim: (blocks.min({}), 1, 1)", (threads / 256).max(1));
        sandbox.write("mine/gpu.rs", edited(&host, "grid_dim: (blocks, 1, 1)", &shape));
        assert_earns(&sandbox, "./sum --dir mine --track gpu", way, range);
    }
    sandbox.write("mine/gpu.rs", &host);
    kernel(
        "float sum = 0;
         if (blockIdx.x + threadIdx.x == 0) {
             for (int i = 0; i < n; i++) sum += values[i];
             *total = sum;
         } else {
             for (int i = 0; i < 300; i++) sum = sum * sum + n;
             if (sum == 0.5f) atomicAdd(total, 0.0f);
         }",
    );
    assert_earns(&sandbox, "./sum --dir mine --track gpu", "one thread among spinners", 0.0..=0.0);
}

/// A copy of an mpi lab that has only its first case.
fn mpi_lab(name: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let manifest = shipped(&format!("labs/{name}/lab.toml"));
    let second = manifest.match_indices("[[case]]").nth(1).unwrap().0;
    sandbox.copy(&format!("labs/{name}"), "lab").write("lab/lab.toml", &manifest[..second]);
    sandbox
}

#[test]
fn ranks_earn_nothing_where_the_root_does_all() {
    if !has_mpi() {
        return;
    }
    let sandbox = mpi_lab("mpi-sobel");
    assert_earns(&sandbox, "./lab --solution 01-plain", "strips", 25.0..=25.0);
    let plain = shipped("labs/mpi-sobel/solution/01-plain/mpi.rs");
    let spin = "(0..rank.min(1) * width * height * 12).for_each(|turn| _ = std::hint::black_box(turn));";
    let spinning = edited(
        &plain,
        "own_magnitude, &mut own_gradient, width);",
        &format!("own_magnitude[..0], &mut own_gradient[..0], width); {spin}"),
    );
    let all = "    if rank == 0 {\n filter(&[&input[..width], input, &input[input.len() - width..]].concat(), magnitude, gradient, width);\n }";
    let alone = format!("if size == 1 {{ {all} return; }}\n    // The first `height");
    let spinning = edited(&spinning, "// The first `height", &alone);
    sandbox.write("mine/mpi.rs", edited(&spinning, "}\n\n/// Fills", &format!("{all}\n}}\n\n/// Fills")));
    assert_earns(&sandbox, "./lab --dir mine", "a root among spinners", 0.0..=2.0);

    let sandbox = mpi_lab("mpi-broadcast");
    assert_earns(&sandbox, "./lab --solution 01-linear", "a line", 0.0..=0.0);
    assert_earns(&sandbox, "./lab --solution 02-tree", "a tree", 15.0..=15.0);
}
