//! `parlab demo`.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use parlab_base::error::{Exit, Result};
use parlab_base::{files, format, os, terminal};
use parlab_demo::{DemoKind, Presentation, SolutionSource};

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
    #[arg(value_enum, id = "name", value_name = "NAME")]
    kind: DemoKind,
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
        let name = self.kind.name();
        let lab = options::open_lab(context.builder.bundle(), self.kind.lab())?;
        let read = || match self.solution.is_given() {
            true => self.solution.submission(context.builder.bundle(), &lab),
            false => lab.shipped(self.kind.default_rung()),
        };
        let submission = read()?;
        self.export
            .iter()
            .try_for_each(|folder| files::check_writable(&folder.join(format!("{name}.html"))))?;
        terminal::progress("building");
        let is_named = self.solution.is_given();
        let source = SolutionSource { context: &context, lab: &lab, submission, is_named };
        let mut presentation = Presentation::build(self.kind, source)?;
        match &self.export {
            Some(folder) => self.record(&mut presentation, folder)?,
            None => {
                self.serve(&presentation)?;
                presentation.play(read);
            }
        }
        Ok(Exit::Passed)
    }

    fn serve(&self, presentation: &Presentation) -> Result<()> {
        let address = presentation.start_server(self.port)?;
        terminal::clear_progress();
        if self.json {
            terminal::print_json(&serde_json::json!({ "format": 1, "url": address }))?;
        } else {
            terminal::say(&format!("The demo is at {address} until you press Ctrl-C."));
        }
        if !self.no_open && std::io::stdout().is_terminal() {
            os::open_in_browser(&address);
        }
        terminal::check_output()
    }

    fn record(&self, presentation: &mut Presentation, folder: &Path) -> Result<()> {
        terminal::progress(&format!("recording for {} s", self.seconds));
        let recording = presentation.record(Duration::from_secs(self.seconds))?;
        let name = self.kind.name();
        let [page, gif] = ["html", "gif"].map(|extension| folder.join(&name).with_extension(extension));
        recording.write_page(&name, &page)?;
        recording.write_gif(&gif)?;
        terminal::clear_progress();
        let page = page.to_string_lossy();
        let gif = gif.to_string_lossy();
        let rate = recording.frames_per_second;
        if self.json {
            let document = serde_json::json!({ "format": 1, "page": page, "gif": gif, "machine": presentation.machine(), "frames_per_second": rate });
            return terminal::print_json(&document);
        }
        terminal::say(&format!(
            "Wrote {page} and {gif}. The demo made {} frames a second.",
            format::figure(rate)
        ));
        Ok(())
    }
}
