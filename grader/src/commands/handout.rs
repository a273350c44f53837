//! `parlab handout`.

use std::path::PathBuf;

use clap::Args;
use parlab_base::error::{Exit, Result};
use parlab_base::{format, terminal};
use parlab_engine::handout;
use parlab_lab::Lab;

use super::options::{self, MachineOptions};

/// Write the students' folder, with no solution and no secret in it
#[derive(Debug, Args)]
#[command(
    after_help = "Examples:\n  parlab handout sobel nbody --out week3\n  parlab handout ./matmul --out matmul.zip"
)]
pub struct Handout {
    /// Built-in names or paths of labs' folders [default: every built-in lab]
    #[arg(value_name = "LAB")]
    labs: Vec<String>,
    /// The folder to make, or a file that ends in .zip
    #[arg(short, long, value_name = "DIR|FILE.zip", default_value = "handout")]
    out: PathBuf,
    /// Add your own lab's sequential baseline, so that students can time and plot their speedup
    #[arg(long)]
    with_baseline: bool,
    /// Fetch nothing from the network
    #[arg(long, env = "PARLAB_OFFLINE", value_parser = clap::builder::FalseyValueParser::new())]
    offline: bool,
    /// Print one JSON document instead of text
    #[arg(long)]
    json: bool,
}

impl Handout {
    pub fn run(self) -> Result<Exit> {
        let labs = options::open_labs(None, &self.labs)?;
        labs.iter().try_for_each(handout::check_stub)?;
        let context = MachineOptions { offline: self.offline, ..MachineOptions::default() }.context()?;
        handout::write(&context, &labs, self.with_baseline, &self.out)?;
        terminal::clear_progress();
        self.tell(&labs).map(|()| Exit::Passed)
    }

    fn tell(&self, labs: &[Lab]) -> Result<()> {
        let names = |wanted: &dyn Fn(&Lab) -> bool| -> Vec<&str> {
            labs.iter().filter(|lab| wanted(lab)).map(|lab| lab.name.as_str()).collect()
        };
        if self.json {
            let out = self.out.to_string_lossy();
            let labs = names(&|_| true);
            return terminal::print_json(&serde_json::json!({ "format": 1, "handout": out, "labs": labs }));
        }
        terminal::say(&format!(
            "Wrote {}, with {}. Students run `parlab check` inside it.",
            format::shell_word(&self.out),
            format::listed(&names(&|_| true))
        ));
        let public = names(&|lab| !handout::is_own(lab));
        let sealed = names(&|lab| handout::is_own(lab) && lab.manifest.problem.is_some());
        if !public.is_empty() {
            terminal::say(&format!(
                "The solutions of {} are public, as part of parlab. `parlab lab new` makes a lab whose are not.",
                format::listed(&public)
            ));
        }
        if !sealed.is_empty() {
            let what = match self.with_baseline {
                true => "the baseline, which is a right cpu.rs on one thread",
                false => {
                    "the answers to the cases and no baseline, so students can check but not time; --with-baseline changes that"
                }
            };
            terminal::say(&format!("For {} it holds {what}.", format::listed(&sealed)));
        }
        Ok(())
    }
}
