//! The page that draws scenes, and the frames that it is sent.

use std::collections::{BTreeMap, HashSet};

use minijinja::{Environment, context};
use parlab_base::error::{OrMachine, Result};
use serde::Serialize;

use crate::scene::{self, Scene};

#[derive(Serialize)]
pub struct Frame<'a> {
    scene: &'a Scene,
    /// The pictures that the page does not have yet, by their ids.
    pictures: BTreeMap<u64, &'a str>,
}

impl<'a> Frame<'a> {
    /// `sent` holds the pictures that the page has, and gains this frame's.
    pub fn new(scene: &'a Scene, sent: &mut HashSet<u64>) -> Self {
        let new = scene.pictures().filter(|picture| sent.insert(picture.id));
        Self { scene, pictures: new.map(|picture| (picture.id, picture.uri.as_str())).collect() }
    }
}

/// A frame of a recording, and the milliseconds that it stays.
pub type TimedFrame<'a> = (Frame<'a>, u32);

pub enum Content<'a> {
    /// The page asks its server for frames.
    Live {
        run: u64,
        accepts_photo: bool,
    },
    Recording(&'a [TimedFrame<'a>]),
}

pub fn render(name: &str, content: Content) -> Result<String> {
    let (run, accepts_photo, recording) = match content {
        Content::Live { run, accepts_photo } => (Some(run), accepts_photo, None),
        Content::Recording(frames) => (None, false, Some(frames)),
    };
    let data = serde_json::json!({
        "run": run,
        "size": [scene::WIDTH, scene::HEIGHT],
        "palette": scene::palette(),
        "takesAPhoto": accepts_photo,
        "recording": recording,
    });
    // JSON inside a script element must not be able to close it.
    let data = data.to_string().replace('<', "\\u003c");
    let values = context! { name, data, script => include_str!("page.js") };
    Environment::new()
        .render_named_str("demo.html", include_str!("page.html"), values)
        .or_machine("write the page")
}
