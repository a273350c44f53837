//! Serves a demo on loopback, to its own page and no other.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::time::Duration;

use parlab_base::error::{Error, OrMachine, Result};
use parlab_base::format;
use parlab_reference::formats::image::Gray;

use crate::page::{self, Frame};
use crate::stage::Stage;

const MAX_HEAD_BYTES: usize = 32 << 10;
const MAX_UPLOAD_BYTES: usize = 40 << 20;
const MAX_PHOTO_PIXELS: u64 = 200_000_000;
const MAX_CONNECTIONS: usize = 64;
/// For a client that sends or reads nothing, and for a page that waits for a frame.
const PATIENCE: Duration = Duration::from_secs(10);

struct Site {
    stage: Arc<Stage>,
    page: String,
    port: u16,
    takes_a_photo: bool,
}

struct Answer {
    status: &'static str,
    content_type: &'static str,
    body: String,
}

fn plain(status: &'static str, body: impl Into<String>) -> Answer {
    Answer { status, content_type: "text/plain", body: body.into() }
}

/// Starts to serve on `port`, or on a free one for 0. Returns the page's address.
pub fn start(stage: Arc<Stage>, name: &str, takes_a_photo: bool, port: u16) -> Result<String> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(|error| {
        Error::usage(format!("cannot listen on port {port}: {error}; choose another with --port"))
    })?;
    let port = listener.local_addr().or_machine("read the server's port")?.port();
    let site = Arc::new(Site { stage, page: page::render(name, takes_a_photo, None)?, port, takes_a_photo });
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten().filter(|_| Arc::strong_count(&site) <= MAX_CONNECTIONS) {
            let site = Arc::clone(&site);
            // A client that hangs up, or a thread that cannot be had, costs only that request.
            let _ = std::thread::Builder::new().spawn(move || site.serve(stream));
        }
    });
    Ok(format!("http://127.0.0.1:{port}/"))
}

impl Site {
    fn serve(&self, mut stream: TcpStream) -> io::Result<()> {
        stream.set_read_timeout(Some(PATIENCE))?;
        stream.set_write_timeout(Some(PATIENCE))?;
        stream.set_nodelay(true)?;
        let Answer { status, content_type, body } = self.answer(&mut stream)?;
        let head = format!(
            "HTTP/1.1 {status}\r\nContent-Type: {content_type}; charset=utf-8\r\nContent-Length: {}\r\n\
             Cache-Control: no-store\r\nConnection: close\r\nX-Content-Type-Options: nosniff\r\n\
             X-Frame-Options: DENY\r\nCross-Origin-Resource-Policy: same-origin\r\n\r\n",
            body.len()
        );
        stream.write_all((head + &body).as_bytes())?;
        // Closing with an upload unread would reset the connection, and the page would never see why.
        stream.shutdown(Shutdown::Write)?;
        io::copy(&mut stream.take(8 * MAX_UPLOAD_BYTES as u64), &mut io::sink()).map(drop)
    }

    fn answer(&self, stream: &mut TcpStream) -> io::Result<Answer> {
        let mut received = vec![0; MAX_HEAD_BYTES];
        let mut filled = 0;
        loop {
            let count = stream.read(&mut received[filled..])?;
            filled += count;
            let mut headers = [httparse::EMPTY_HEADER; 100];
            let mut request = httparse::Request::new(&mut headers);
            match request.parse(&received[..filled]) {
                Ok(httparse::Status::Complete(length)) => {
                    return Ok(self.route(&request, received[length..filled].chain(stream)));
                }
                Ok(httparse::Status::Partial) if count > 0 => {}
                _ => {
                    return Ok(plain(
                        "400 Bad Request",
                        "This is no HTTP request, or its head is over 32 KiB.",
                    ));
                }
            }
        }
    }

    fn route(&self, request: &httparse::Request, body: impl Read) -> Answer {
        let header = |name: &str| {
            let found = request.headers.iter().find(|header| header.name.eq_ignore_ascii_case(name));
            found.map(|header| String::from_utf8_lossy(header.value))
        };
        let method = request.method.unwrap_or_default();
        let path = request.path.unwrap_or_default();
        // Any port will do in the Host, since a tunnel from a cluster may change it. Browsers leave out 80.
        let host = header("host").unwrap_or_default();
        let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok());
        let is_own_host = ["127.0.0.1", "localhost"].contains(&name.map_or(&*host, |(name, _)| name));
        let is_own_origin = header("origin").is_none_or(|origin| origin == format!("http://{host}"));
        let is_own_page = path == "/" || header("sec-fetch-site").is_none_or(|site| site == "same-origin");
        if !(is_own_host && is_own_origin && is_own_page) {
            return plain(
                "403 Forbidden",
                format!("This demo answers only http://127.0.0.1:{}/.", self.port),
            );
        }
        match (method, path.split('/').skip(1).collect::<Vec<_>>().as_slice()) {
            ("GET", [""]) => return Answer { content_type: "text/html", ..plain("200 OK", &self.page) },
            ("GET", ["frame", version, pictures]) => return self.frame(version.parse().ok(), pictures),
            ("POST", ["pause"]) => self.stage.change(|state| state.paused = !state.paused),
            ("POST", ["restart"]) => self.stage.restart(|_| {}),
            ("POST", [way @ ("up" | "down"), name]) => self.stage.restart(|state| {
                for control in state.controls.iter_mut().filter(|control| control.name == *name) {
                    let moved = control.chosen.saturating_add_signed(if *way == "up" { 1 } else { -1 });
                    control.chosen = moved.min(control.choices.len() - 1);
                }
            }),
            ("POST", ["photo"]) if self.takes_a_photo => {
                match read_photo(header("content-length").and_then(|length| length.parse().ok()), body) {
                    Ok(photo) => self.stage.restart(|state| state.photo = Some(Arc::new(photo))),
                    Err(refusal) => return refusal,
                }
            }
            _ => return plain("404 Not Found", "There is nothing here."),
        }
        plain("200 OK", "")
    }

    /// Waits for something newer than `version`. The page has `pictures` already.
    fn frame(&self, version: Option<u64>, pictures: &str) -> Answer {
        let state = self.stage.wait(PATIENCE, |state| Some(state.version) != version);
        let frame = Frame::new(&state.scene, &mut pictures.split(',').flat_map(str::parse).collect());
        let update = serde_json::json!({
            "version": state.version,
            "frames": state.frames,
            "frame": frame,
            "controls": state.controls,
            "paused": state.paused,
        });
        Answer { content_type: "application/json", ..plain("200 OK", update.to_string()) }
    }
}

fn read_photo(length: Option<usize>, mut body: impl Read) -> Result<Gray, Answer> {
    let too_large = |limit: String| {
        plain("413 Content Too Large", format!("A photo may have up to {limit}; choose a smaller one."))
    };
    let length = length.ok_or_else(|| plain("411 Length Required", "An upload needs a Content-Length."))?;
    if length > MAX_UPLOAD_BYTES {
        return Err(too_large(format!("{} MiB", MAX_UPLOAD_BYTES >> 20)));
    }
    let mut file = vec![0; length];
    body.read_exact(&mut file)
        .map_err(|_| plain("400 Bad Request", "The upload was cut short; try again."))?;
    let size = image::ImageReader::new(io::Cursor::new(&file))
        .with_guessed_format()
        .map(image::ImageReader::into_dimensions);
    if matches!(size, Ok(Ok((width, height))) if u64::from(width) * u64::from(height) > MAX_PHOTO_PIXELS) {
        return Err(too_large(format!("{} million pixels", MAX_PHOTO_PIXELS / 1_000_000)));
    }
    Gray::decode(&file).map_err(|cause| plain("415 Unsupported Media Type", format::sentence(&cause.message)))
}
