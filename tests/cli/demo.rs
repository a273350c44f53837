//! The demo server's guards, and what the warp demo says. `tests/browser` drives the pages themselves.

use std::collections::BTreeSet;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Command;

use parlab_base::format::counted;
use serde_json::Value;

use crate::support::{AssertExt, Background, Sandbox};

struct Server {
    _process: Background,
    host: String,
}

impl Server {
    fn start(command: &mut Command) -> Self {
        let mut process = Background::start(command);
        process.wait_until("it prints its address", |server| server.stdout_text().contains('\n'));
        let host = process.stdout_text().split('/').nth(2).unwrap().to_owned();
        Self { _process: process, host }
    }

    /// The status and the body of the answer. `HOST` in `head` stands for the server's own.
    fn request(&self, head: &str, body: &str) -> (u16, String) {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        let mut answer = String::new();
        write!(stream, "{}\r\n\r\n{body}", head.replace("HOST", &self.host).replace('\n', "\r\n")).unwrap();
        stream.read_to_string(&mut answer).unwrap();
        (answer[9..12].parse().unwrap(), answer.split_once("\r\n\r\n").unwrap().1.to_owned())
    }

    /// Waits for the frame that follows `after`, and returns its number and its texts.
    fn next_frame(&self, after: u64) -> (u64, Vec<Value>) {
        let mut version = 0;
        loop {
            let body = self.request(&format!("GET /frame/{version}/ HTTP/1.1\nHost: HOST"), "").1;
            let update: Value = serde_json::from_str(&body).unwrap();
            version = update["version"].as_u64().unwrap();
            if let Some(number) = update["frames"].as_u64().filter(|&number| number > after) {
                let shapes = update["frame"]["scene"].as_array().unwrap().iter();
                return (number, shapes.filter(|shape| shape["kind"] == "text").cloned().collect());
            }
        }
    }
}

#[test]
fn the_server_answers_only_its_own_origin_and_limits_uploads() {
    let sandbox = Sandbox::new();
    let server = Server::start(&mut sandbox.command("demo sobel"));
    assert!(server.host.starts_with("127.0.0.1:"));
    for (head, status) in [
        ("GET / HTTP/1.1\nHost: HOST", 200),
        ("GET / HTTP/1.1\nHost: localhost:9000", 200),
        ("GET / HTTP/1.1\nHost: localhost", 200),
        ("POST /restart HTTP/1.1\nHost: HOST\nOrigin: http://HOST", 200),
        ("GET / HTTP/1.1\nHost: rebound.example:80", 403),
        ("GET / HTTP/1.1\nHost: localhost.example", 403),
        ("GET / HTTP/1.1", 403),
        ("POST /restart HTTP/1.1\nHost: HOST\nOrigin: http://other.example", 403),
        ("POST /restart HTTP/1.1\nHost: HOST\nOrigin: null", 403),
        ("GET /frame/0/ HTTP/1.1\nHost: HOST\nSec-Fetch-Site: cross-site", 403),
        ("GET /restart HTTP/1.1\nHost: HOST", 404),
        ("GET /../Cargo.toml HTTP/1.1\nHost: HOST", 404),
        ("POST /photo HTTP/1.1\nHost: HOST", 411),
        ("not http", 400),
    ] {
        assert_eq!(server.request(head, "").0, status, "{head}");
    }
    let upload = |length: usize, body: &str| {
        let (status, why) =
            server.request(&format!("POST /photo HTTP/1.1\nHost: HOST\nContent-Length: {length}"), body);
        format!("{status} {why}\n")
    };
    let told = [
        upload(1 << 40, ""),
        upload(19, "P5 30000 30000 255\n"),
        upload(5, "hello"),
        upload(12, "P2 1 1 255 7"),
    ];
    insta::assert_snapshot!(told.concat());

    let port = server.host.split(':').nth(1).unwrap();
    assert!(
        sandbox
            .run(&format!("demo sobel --port {port}"))
            .code(2)
            .error()
            .contains("choose another with --port")
    );
}

#[test]
fn a_solution_that_fails_ends_a_recording_with_its_error() {
    let sandbox = Sandbox::new();
    let ran = sandbox.run("demo butterfly --solution stub --export out").code(1);
    assert!(ran.error().contains("todo!()") && !sandbox.path("out/butterfly.html").exists());
}

/// What the kernel's text says that a step does: its line, its words, and the word that each thread touches, if any.
fn warp_step(step: usize, stride: u32) -> (u32, &'static str, Vec<u32>) {
    let (line, what) = [
        (4, "reads global"),
        (5, "writes shared"),
        (8, "reads shared"),
        (8, "writes global"),
        (10, "reads global"),
        (10, "writes global"),
    ][step];
    let threads = (0..32u32).filter(|t| line < 8 || (t * stride).is_multiple_of(4) == (line == 8));
    (line, what, threads.map(|t| [t * stride, t * stride, t * stride, t, t, t + 32][step]).collect())
}

#[test]
fn every_step_of_the_warp_demo_is_what_its_kernel_says_under_both_compilers() {
    let sandbox = Sandbox::new();
    for compiler in ["nvrtc", "clang"] {
        let server = Server::start(sandbox.command("demo warp").env("PARLAB_CUDA_COMPILER", compiler));
        let (mut frame, mut texts) = server.next_frame(0);
        for stride in [1, 2, 3, 4, 8, 16, 32, 33] {
            for step in 0..6 {
                let (line, what, words) = warp_step(step, stride);
                let sectors = BTreeSet::from_iter(words.iter().map(|word| word / 8)).len();
                let passes = (0..32).map(|bank| words.iter().filter(|&word| word % 32 == bank).count()).max();
                let mut expected =
                    vec![format!("One warp, stride {stride}"), format!("{} of 32 threads", words.len())];
                let divergence =
                    if words.len() % 32 == 0 { "no divergence" } else { "divergence: the others sit it out" };
                expected.push(divergence.to_owned());
                if words.is_empty() {
                    expected.push(format!("No thread runs line {line}"));
                } else {
                    expected.push(format!("Line {line} {what} memory"));
                    expected.push(match what.ends_with("global") {
                        true => counted(sectors, "sector", "sectors"),
                        false => counted(passes.unwrap(), "pass", "passes"),
                    });
                }
                for text in expected {
                    assert!(texts.iter().any(|shown| shown["text"] == text), "{compiler}: {text}: {texts:?}");
                }
                // The marked line is the one in the background's ink.
                let marked = texts.iter().filter(|text| text["mono"] == true && text["ink"] == 0);
                let marked: Vec<_> =
                    marked.map(|text| text["text"].as_str().unwrap()[..3].trim().to_owned()).collect();
                assert_eq!(marked, Vec::from_iter(words.first().map(|_| line.to_string())), "{compiler}");

                let keys: &[&str] = match (step, stride) {
                    (5, 33) => &[],
                    (5, _) => &["restart", "up/stride"],
                    _ => &["up/step"],
                };
                for key in keys {
                    server.request(&format!("POST /{key} HTTP/1.1\nHost: HOST"), "");
                    (frame, texts) = server.next_frame(frame);
                }
            }
        }
    }
}
