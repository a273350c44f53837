//! Classroom demos. Each runs the labs' real solutions and draws scenes, for a live page or a recording.
//!
//! A demo draws scenes and hands them to the player. The server or the recorder reads them there, and sets the
//! player's controls, which restarts the demo.

mod demo;
mod demos;
mod http;
mod page;
mod player;
mod presentation;
mod raster;
mod recording;
mod scene;
mod server;
mod solution;

pub use demos::DemoKind;
pub use presentation::Presentation;
pub use recording::Recording;
pub use solution::SolutionSource;
