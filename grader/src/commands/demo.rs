//! `parlab demo`.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use clap::Args;
use parlab_base::error::{Exit, Result};
use parlab_base::{files, format, os, terminal};
use parlab_demo::{Cast, Name, Show, Stage, export, server};
use parlab_report::Machine;

use super::options::{self, MachineOptions, SolutionOptions};

const EXAMPLES: &str = "\
Keys: the arrows change the settings, Space pauses, R restarts, and F fills the screen.

Examples:
  parlab demo race
  parlab demo sobel --dir my-labs           # with a student's solution
  parlab demo race --export slides          # writes slides/race.html and slides/race.gif";

/// Show a live demo in a browser, made for a projector; or record one
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES, mut_arg("dir", |dir| dir.help("Run the solution in this student's folder")))]
pub struct Demo {
    #[arg(value_enum)]
    name: Name,
    #[command(flatten)]
    solution: SolutionOptions,
    /// Record it into this folder, as a page that plays anywhere and a GIF
    #[arg(long, value_name = "DIR")]
    export: Option<PathBuf>,
    /// The length of a recording
    #[arg(long, value_name = "N", default_value_t = 12, requires = "export", value_parser = clap::value_parser!(u64).range(1..=120))]
    seconds: u64,
    /// The port to serve on [default: a free one]
    #[arg(long, conflicts_with = "export")]
    port: Option<u16>,
    /// Only print the address, and open no browser
    #[arg(long, conflicts_with = "export")]
    no_open: bool,
    #[command(flatten)]
    machine: MachineOptions,
    /// Print one JSON document instead of text
    #[arg(long)]
    json: bool,
}

impl Demo {
    pub fn run(self) -> Result<Exit> {
        let context = self.machine.context()?;
        let name = self.name.word();
        let lab = options::open_lab(context.builder.bundle(), self.name.lab())?;
        let submission = match self.solution.is_given() {
            true => self.solution.submission(context.builder.bundle(), &lab)?,
            false => lab.shipped(self.name.rung())?,
        };
        self.export
            .iter()
            .try_for_each(|folder| files::check_writable(&folder.join(format!("{name}.html"))))?;
        terminal::progress("building");
        let is_named = self.solution.is_given();
        let mut show =
            self.name.prepare(&Cast { context: &context, lab: &lab, submission: &submission, is_named })?;
        let machine = context.machine();
        let solution = if self.name == Name::Warp && !is_named {
            String::new()
        } else {
            format!(" Solution: {}.", submission.label())
        };
        let stage = Arc::new(Stage::new(show.controls(), format!("Computed on {machine}.{solution}")));
        match &self.export {
            Some(folder) => self.record(&mut *show, &stage, folder, &machine)?,
            None => self.serve(&mut *show, &stage)?,
        }
        Ok(Exit::Passed)
    }

    fn serve(&self, show: &mut dyn Show, stage: &Arc<Stage>) -> Result<()> {
        let address = server::start(
            Arc::clone(stage),
            &self.name.word(),
            show.takes_a_photo(),
            self.port.unwrap_or(0),
        )?;
        terminal::clear_progress();
        if self.json {
            terminal::print_json(&serde_json::json!({ "format": 1, "url": address }))?;
        } else {
            terminal::say(&format!("The demo is at {address} until you press Ctrl-C."));
        }
        if !self.no_open && std::io::stdout().is_terminal() {
            os::open_in_browser(&address);
        }
        parlab_demo::perform(show, stage, true)
    }

    fn record(&self, show: &mut dyn Show, stage: &Stage, folder: &Path, machine: &Machine) -> Result<()> {
        terminal::progress(&format!("recording for {} s", self.seconds));
        let recording = export::record(show, stage, Duration::from_secs(self.seconds))?;
        let name = self.name.word();
        let [page, gif] = ["html", "gif"].map(|extension| folder.join(&name).with_extension(extension));
        recording.write_page(&name, &page)?;
        recording.write_gif(&gif)?;
        terminal::clear_progress();
        let page = page.to_string_lossy();
        let gif = gif.to_string_lossy();
        let rate = recording.frames_per_second;
        if self.json {
            let document = serde_json::json!({ "format": 1, "page": page, "gif": gif, "machine": machine, "frames_per_second": rate });
            return terminal::print_json(&document);
        }
        terminal::say(&format!(
            "Wrote {page} and {gif}. The demo made {} frames a second.",
            format::figure(rate)
        ));
        Ok(())
    }
}
