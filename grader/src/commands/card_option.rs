//! `--card`.

use std::path::Path;

use clap::Args;
use parlab_base::error::Result;
use parlab_cuda::CardModel;
use parlab_engine::Context;

#[derive(Debug, Clone, Args)]
pub struct CardOption {
    /// The card that the simulator estimates times for: h100, h200, or a file from `parlab cuda measure`
    #[arg(long, value_name = "NAME", env = "PARLAB_CARD", default_value = "h100")]
    card: String,
}

impl CardOption {
    pub fn open(&self) -> Result<CardModel> {
        parlab_engine::estimate::open_card(&self.card, Path::new(""))
    }

    pub fn apply(&self, mut context: Context) -> Result<Context> {
        context.estimated_card = self.open()?;
        Ok(context)
    }
}
