//! The `parlab` command: its arguments, their dispatch, and the embedded files. `docs/architecture.md` has the map.

mod allocator;
mod commands;
mod embedded;

use std::process::ExitCode;

use clap::Parser;
use parlab_base::error::{Exit, OrMachine, Result};
use parlab_base::{leftovers, terminal};

#[global_allocator]
static ALLOCATOR: allocator::Allocator = allocator::Allocator;

fn main() -> ExitCode {
    let exit = run().and_then(|exit| terminal::check_output().map(|()| exit)).unwrap_or_else(|error| {
        terminal::print_error(&error.message);
        error.exit
    });
    ExitCode::from(exit as u8)
}

fn run() -> Result<Exit> {
    let cli = match commands::Cli::try_parse() {
        Ok(cli) => cli,
        Err(wrong_call) if wrong_call.use_stderr() => wrong_call.exit(),
        Err(help) => {
            terminal::note_output(help.print());
            return Ok(Exit::Passed);
        }
    };
    if !cli.serves_a_device() {
        allocator::report_exhaustion();
        leftovers::remove_on_interrupt().or_machine("prepare for Ctrl-C")?;
    }
    cli.run()
}
