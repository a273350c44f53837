//! Serves a demo on loopback, to its own page and no other.

use std::io::Read;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use parlab_base::error::{Error, OrMachine, Result};
use parlab_base::format;
use parlab_reference::formats::image::Gray;

use crate::http::{self, Handler, Request, Response};
use crate::page::{self, Content, Frame};
use crate::player::Player;

const MAX_UPLOAD_BYTES: usize = 40 << 20;
const MAX_PHOTO_PIXELS: usize = 200_000_000;
/// How long a request for a new frame waits before it gets the old one.
const LONG_POLL_TIMEOUT: Duration = Duration::from_secs(10);

struct DemoServer {
    player: Arc<Player>,
    page: String,
    /// Tells this demo from any other that a page may have been left open for.
    run: u64,
    port: u16,
    accepts_photo: bool,
}

/// Starts to serve on `port`, or on a free one. Returns the page's address.
pub fn start(player: Arc<Player>, name: &str, accepts_photo: bool, port: Option<u16>) -> Result<String> {
    let port = port.unwrap_or(0);
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(|error| {
        Error::usage(format!("cannot listen on port {port}: {error}; choose another with --port"))
    })?;
    let port = listener.local_addr().or_machine("read the server's port")?.port();
    // Versions count on from the time, so that none is taken for one of an earlier demo on this port.
    let run = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64;
    player.change(|state| state.version = run);
    let page = page::render(name, Content::Live { run, accepts_photo })?;
    http::spawn_server(listener, DemoServer { player, page, run, port, accepts_photo });
    Ok(format!("http://127.0.0.1:{port}/"))
}

/// Whether the request comes from the demo's own page, or from a viewer who opens it.
fn is_allowed(request: &Request) -> bool {
    let Some(host) = request.header("host") else { return false };
    // Any port will do in the Host, since a tunnel from a cluster may change it. Browsers leave out 80.
    let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok());
    let is_own_host = ["127.0.0.1", "localhost"].contains(&name.map_or(&*host, |(name, _)| name));
    let is_own_origin = request.header("origin").is_none_or(|origin| origin == format!("http://{host}"));
    let is_own_page =
        request.path == "/" || request.header("sec-fetch-site").is_none_or(|site| site == "same-origin");
    is_own_host && is_own_origin && is_own_page
}

impl Handler for DemoServer {
    fn respond(&self, request: &Request, body: impl Read) -> Response {
        if !is_allowed(request) {
            return Response::error(
                "403 Forbidden",
                format!("This demo answers only http://127.0.0.1:{}/.", self.port),
            );
        }
        match (request.method, request.path.split('/').skip(1).collect::<Vec<_>>().as_slice()) {
            ("GET", [""]) => return Response::ok("text/html", &self.page),
            ("GET", ["frame", version, pictures]) => return self.frame(version.parse().ok(), pictures),
            ("POST", ["pause"]) => self.player.change(|state| state.paused = !state.paused),
            ("POST", ["restart"]) => self.player.reset(),
            ("POST", ["up", name]) => self.player.turn(name, 1),
            ("POST", ["down", name]) => self.player.turn(name, -1),
            ("POST", ["photo"]) if self.accepts_photo => {
                let length = request.header("content-length").and_then(|length| length.parse().ok());
                match read_photo(length, body) {
                    Ok(photo) => self.player.restart(|state| state.photo = Some(Arc::new(photo))),
                    Err(refusal) => return refusal,
                }
            }
            _ => return Response::error("404 Not Found", "There is nothing here."),
        }
        Response::ok("text/plain", "")
    }
}

impl DemoServer {
    /// Waits for something newer than `version`. The page has `pictures` already.
    fn frame(&self, version: Option<u64>, pictures: &str) -> Response {
        let state = self.player.wait(LONG_POLL_TIMEOUT, |state| Some(state.version) != version);
        let frame = Frame::new(&state.scene, &mut pictures.split(',').flat_map(str::parse).collect());
        let update = serde_json::json!({
            "run": self.run,
            "version": state.version,
            "frames": state.frames,
            "frame": frame,
            "controls": state.controls,
            "paused": state.paused,
        });
        Response::ok("application/json", update.to_string())
    }
}

fn read_photo(length: Option<usize>, mut body: impl Read) -> Result<Gray, Response> {
    let too_large = |limit: String| {
        Response::error(
            "413 Content Too Large",
            format!("A photo may have up to {limit}; choose a smaller one."),
        )
    };
    let length =
        length.ok_or_else(|| Response::error("411 Length Required", "An upload needs a Content-Length."))?;
    if length > MAX_UPLOAD_BYTES {
        return Err(too_large(format!("{} MiB", MAX_UPLOAD_BYTES >> 20)));
    }
    let mut file = vec![0; length];
    body.read_exact(&mut file)
        .map_err(|_| Response::error("400 Bad Request", "The upload was cut short; try again."))?;
    if Gray::dimensions(&file).is_some_and(|(width, height)| width.saturating_mul(height) > MAX_PHOTO_PIXELS)
    {
        return Err(too_large(format!("{} million pixels", MAX_PHOTO_PIXELS / 1_000_000)));
    }
    Gray::decode(&file)
        .map_err(|cause| Response::error("415 Unsupported Media Type", format::sentence(&cause.message)))
}
