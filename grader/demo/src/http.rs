//! As much of HTTP/1.1 as a demo's page needs: a thread a connection, and one request on each.
//!
//! `httparse` parses the request. The sockets are handled here because the server crates do not fit. Those built on
//! `hyper` bring an async runtime into every student's first build. `tiny_http` is light, but it sets no timeout on a
//! socket and no limit on a request's head, and it allocates the whole declared length of an upload that is refused.

use std::borrow::Cow;
use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::time::Duration;

const MAX_HEAD_BYTES: usize = 32 << 10;
const MAX_CONNECTIONS: usize = 64;
/// How much of a refused upload is read and thrown away.
const MAX_DISCARDED_BYTES: u64 = 320 << 20;
/// For a client that sends or reads nothing.
const SOCKET_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Request<'a> {
    pub method: &'a str,
    pub path: &'a str,
    headers: &'a [httparse::Header<'a>],
}

impl Request<'_> {
    pub fn header(&self, name: &str) -> Option<Cow<'_, str>> {
        let found = self.headers.iter().find(|header| header.name.eq_ignore_ascii_case(name));
        found.map(|header| String::from_utf8_lossy(header.value))
    }
}

pub struct Response {
    status: &'static str,
    content_type: &'static str,
    body: String,
}

impl Response {
    pub fn ok(content_type: &'static str, body: impl Into<String>) -> Self {
        Self { status: "200 OK", content_type, body: body.into() }
    }

    pub fn error(status: &'static str, message: impl Into<String>) -> Self {
        Self { status, content_type: "text/plain", body: message.into() }
    }
}

pub trait Handler: Send + Sync + 'static {
    /// `body` does not end by itself: read no more than the request's `Content-Length`.
    fn respond(&self, request: &Request, body: impl Read) -> Response;
}

/// Serves in the background, for as long as the process lives.
pub fn spawn_server(listener: TcpListener, handler: impl Handler) {
    let handler = Arc::new(handler);
    std::thread::spawn(move || {
        let has_room = |_: &TcpStream| Arc::strong_count(&handler) <= MAX_CONNECTIONS;
        for stream in listener.incoming().flatten().filter(has_room) {
            let handler = Arc::clone(&handler);
            // A client that hangs up, or a thread that cannot be had, costs only that request.
            let _ = std::thread::Builder::new().spawn(move || serve_connection(stream, &*handler));
        }
    });
}

fn serve_connection(mut stream: TcpStream, handler: &impl Handler) -> io::Result<()> {
    stream.set_read_timeout(Some(SOCKET_TIMEOUT))?;
    stream.set_write_timeout(Some(SOCKET_TIMEOUT))?;
    stream.set_nodelay(true)?;
    let Response { status, content_type, body } = read_and_respond(&mut stream, handler)?;
    let head = format!(
        "HTTP/1.1 {status}\r\nContent-Type: {content_type}; charset=utf-8\r\nContent-Length: {}\r\n\
         Cache-Control: no-store\r\nConnection: close\r\nX-Content-Type-Options: nosniff\r\n\
         X-Frame-Options: DENY\r\nCross-Origin-Resource-Policy: same-origin\r\n\r\n",
        body.len()
    );
    stream.write_all((head + &body).as_bytes())?;
    // Closing with an upload unread would reset the connection, and the page would never see why.
    stream.shutdown(Shutdown::Write)?;
    io::copy(&mut stream.take(MAX_DISCARDED_BYTES), &mut io::sink()).map(drop)
}

fn read_and_respond(stream: &mut TcpStream, handler: &impl Handler) -> io::Result<Response> {
    let mut received = vec![0; MAX_HEAD_BYTES];
    let mut filled = 0;
    loop {
        let count = stream.read(&mut received[filled..])?;
        filled += count;
        let mut headers = [httparse::EMPTY_HEADER; 100];
        let mut head = httparse::Request::new(&mut headers);
        match (head.parse(&received[..filled]), head.method, head.path) {
            (Ok(httparse::Status::Complete(length)), Some(method), Some(path)) => {
                let request = Request { method, path, headers: head.headers };
                return Ok(handler.respond(&request, received[length..filled].chain(stream)));
            }
            (Ok(httparse::Status::Partial), ..) if count > 0 => {}
            _ => {
                let message = "This is no HTTP request, or its head is over 32 KiB.";
                return Ok(Response::error("400 Bad Request", message));
            }
        }
    }
}
