//! The flags that `parlab cuda run` and `parlab cuda exec` share.

use std::path::PathBuf;

use clap::Args;
use parlab_base::error::Result;
use parlab_base::files;

use super::options;

#[derive(Debug, Args)]
pub struct CudaOptions {
    /// Look for headers in this folder too
    #[arg(short = 'I', value_name = "DIR")]
    pub include: Vec<String>,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    pub define: Vec<String>,
    /// Write the profile as a page, with pictures of the addresses that a warp touched
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// Give every check to every block, and not only to a sample of a large launch
    #[arg(long)]
    pub check_all: bool,
    /// Fetch nothing from the network
    #[arg(long, env = "PARLAB_OFFLINE", value_parser = clap::builder::FalseyValueParser::new())]
    pub offline: bool,
    /// Print one JSON document instead of text
    #[arg(long)]
    pub json: bool,
}

impl CudaOptions {
    /// Refuses a page that could not be written, before any time is spent on it.
    pub fn check_page(&self) -> Result<()> {
        self.html.iter().try_for_each(|page| {
            options::refuse_to_replace_source(page)?;
            files::check_writable(page)
        })
    }
}
