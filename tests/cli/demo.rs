//! The demo server's guards. `tests/browser` drives the pages themselves.

use std::io::{Read, Write};
use std::net::TcpStream;

use crate::support::{AssertExt, Background, Sandbox};

struct Server {
    _process: Background,
    host: String,
}

impl Server {
    fn start(sandbox: &Sandbox) -> Self {
        let mut process = Background::start(&mut sandbox.command("demo sobel"));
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
}

#[test]
fn the_server_answers_only_its_own_origin_and_limits_uploads() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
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
