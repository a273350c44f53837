//! `parlab cuda measure`.

use std::path::PathBuf;

use clap::Args;
use parlab_base::error::{Error, Exit, Result};
use parlab_base::{files, format, terminal};
use parlab_cuda::CardModel;
use parlab_runner::device::spec::DeviceChoice;

use super::options::MachineOptions;

/// Measure this machine's card into a small file, with which any machine can estimate times on it
#[derive(Debug, Args)]
#[command(
    after_help = "Example:\n  parlab cuda measure -o lab-card.toml     # beside the card\n  parlab grade --card lab-card.toml        # anywhere"
)]
pub struct Measure {
    /// The file to write
    #[arg(short, long, value_name = "FILE", default_value = "card.toml")]
    out: PathBuf,
    /// What estimates call the card [default: from the driver's name for it]
    #[arg(long)]
    name: Option<String>,
    /// Fetch nothing from the network
    #[arg(long, env = "PARLAB_OFFLINE", value_parser = clap::builder::FalseyValueParser::new())]
    offline: bool,
    /// Print one JSON document instead of text
    #[arg(long)]
    json: bool,
}

impl Measure {
    pub fn run(self) -> Result<Exit> {
        if self.out.exists() && !files::read_text(&self.out).is_ok_and(|old| CardModel::parse(&old).is_ok()) {
            return Err(Error::in_file(
                &self.out,
                "this is no card's file, so it is not replaced; name another with -o",
            ));
        }
        files::check_writable(&self.out)?;
        let context =
            MachineOptions { device: DeviceChoice::Cuda, offline: self.offline, ..MachineOptions::default() }
                .context()?;
        let gpus = context.gpus().map_err(|none| Error::machine(&none.reason))?;
        let measured = parlab_engine::estimate::measure_card(gpus, self.name.as_deref())?;
        files::write(&self.out, measured.card.to_file())?;
        if self.json {
            let document = serde_json::json!({ "format": 1, "card": measured.card, "microbenchmarks": measured.microbenchmarks });
            return terminal::print_json(&document).map(|()| Exit::Passed);
        }
        let [copy, single, double] = measured.card.ceilings().map(|rate| format::figure(rate / 1e9));
        terminal::say(&format!(
            "{}: copies {copy} GB/s, and does {single} GFLOP/s in f32 and {double} in f64.\nWrote {1}. Use it with --card {1}",
            measured.card.product,
            format::shell_word(&self.out)
        ));
        Ok(Exit::Passed)
    }
}
