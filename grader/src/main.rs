//! The `parlab` command: its arguments, their dispatch, and the embedded files. `docs/architecture.md` has the map.

mod commands;
mod embedded;

use std::process::ExitCode;

use clap::Parser;
use parlab_base::terminal;

fn main() -> ExitCode {
    let exit = commands::Cli::parse().run().unwrap_or_else(|error| {
        terminal::print_error(&error.message);
        error.exit
    });
    ExitCode::from(exit as u8)
}
