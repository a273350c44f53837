//! `parlab nvcc`.

use std::os::unix::process::CommandExt;
use std::process::Command;

use clap::Args;
use parlab_base::error::{Exit, OrMachine, Result};
use parlab_base::os;
use parlab_base::terminal::Text;
use parlab_compile::cuda::Request;
use parlab_engine::program;
use parlab_runner::device::spec::DeviceChoice;
use parlab_sandbox::foreground;

use super::cuda_exec::end_if_interrupted;

const EXAMPLES: &str = "\
The program that it writes runs by itself. On the simulator it has every check of `parlab cuda exec`.

Examples:
  parlab nvcc -O2 add.cu -o add && ./add
  make NVCC=\"parlab nvcc\"";

/// Stand in for nvcc in a Makefile, and build programs that need no card
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub struct Nvcc {
    /// What the program is built for; this stands before nvcc's flags
    #[arg(long, value_enum, default_value_t)]
    device: DeviceChoice,
    /// nvcc's flags and files
    #[arg(value_name = "ARG", required = true, allow_hyphen_values = true, trailing_var_arg = true)]
    arguments: Vec<String>,
}

impl Nvcc {
    pub fn run(self) -> Result<Exit> {
        let request = Request::parse(&self.arguments)?;
        foreground::catch_interrupts();
        let log = program::builder(self.device, &os::cache_folder(), false)
            .and_then(|(builder, _)| builder.carry_out(&request));
        end_if_interrupted();
        let log = log?;
        Text::default().quote("", &log.text).print_to_stderr();
        match &request.run_with {
            _ if !log.succeeded => Ok(Exit::FellShort),
            Some(arguments) => {
                Err(Command::new(std::path::Path::new(".").join(request.program())).args(arguments).exec())
                    .or_machine("run the program")
            }
            None => Ok(Exit::Passed),
        }
    }
}
