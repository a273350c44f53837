//! The command line. Each command has a file of its own.

mod bench;
mod build;
mod card_option;
mod check;
mod class;
mod completions;
mod cuda_exec;
mod cuda_measure;
mod cuda_options;
mod cuda_run;
mod debug;
mod demo;
mod diverge;
mod doctor;
mod grade;
mod hadoop;
mod handout;
mod hint;
mod init;
mod lab;
mod list;
mod nvcc;
mod on_node;
pub mod options;
mod package;
mod prebuild;
mod profile;
mod reset;
mod run;
mod selftest;
mod setup;
mod slurm_options;
mod status;
mod subject;
mod submit;
mod test_device;
mod watch;

use clap::{CommandFactory, Parser, Subcommand};
use parlab_base::error::{Error, Exit, Result};
use parlab_base::terminal;
use parlab_class::autograder;
use parlab_cluster::slurm;

const ABOUT_EXIT_CODES: &str = "\
Start with:
  parlab init my-labs && cd my-labs && parlab check

Exit codes: 0 all passed; 1 the work fell short; 2 a wrong call or unreadable input; 3 the machine is at fault.";

/// A lab kit for parallel computing courses: rayon or OpenMP on the CPU, CUDA on a card or a simulator.
#[derive(Debug, Parser)]
#[command(version, after_help = ABOUT_EXIT_CODES, max_term_width = 110)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
enum Command {
    Init(init::Init),
    List(list::List),
    Status(status::Status),
    Check(check::Check),
    Hint(hint::Hint),
    Debug(debug::Debug),
    Grade(grade::Grade),
    Diverge(diverge::Diverge),
    Reset(reset::Reset),
    Submit(submit::Submit),
    Run(run::Run),
    Hadoop(hadoop::Hadoop),
    Profile(profile::Profile),
    #[command(subcommand)]
    Cuda(cuda_run::Cuda),
    Nvcc(nvcc::Nvcc),
    #[command(subcommand)]
    Class(class::Class),
    #[command(subcommand)]
    Lab(lab::LabCommand),
    Handout(handout::Handout),
    Package(package::Package),
    Build(build::Build),
    Selftest(selftest::Selftest),
    Setup(setup::Setup),
    Doctor(doctor::Doctor),
    Bench(bench::Bench),
    Demo(demo::Demo),
    Completions(completions::Completions),
    #[command(name = autograder::COMMAND, hide = true)]
    Autograde(package::Autograde),
    #[command(name = parlab_runner::device::COMMAND, hide = true)]
    Device,
    #[command(name = parlab_engine::program::DEVICE_COMMAND, hide = true)]
    ProgramDevice,
    #[command(name = parlab_cluster::hadoop::task::COMMAND, hide = true)]
    MapTask(hadoop::MapTask),
    #[command(name = parlab_runner::agent::COMMAND, hide = true)]
    Agent,
    #[command(name = slurm::CPU_COMMAND, hide = true)]
    Cpu,
    #[command(name = "__prebuild", hide = true)]
    Prebuild(prebuild::Prebuild),
    #[command(name = parlab_runner::device::alone::COMMAND, hide = true)]
    TestDevice(test_device::TestDevice),
}

impl Cli {
    /// Whether this process stands for a GPU. It then answers a request for too much memory itself, and ends when the
    /// program that it serves does.
    pub fn serves_a_device(&self) -> bool {
        matches!(
            self.command,
            Command::Device | Command::ProgramDevice | Command::Cuda(cuda_run::Cuda::Exec(_))
        )
    }

    pub fn run(self) -> Result<Exit> {
        let exit = match self.command {
            Command::Init(command) => command.run(),
            Command::List(command) => command.run(),
            Command::Check(command) => command.run(),
            Command::Grade(command) => command.run(),
            Command::Status(command) => command.run(),
            Command::Debug(command) => command.run(),
            Command::Prebuild(command) => command.run(),
            Command::TestDevice(command) => command.run(),
            Command::Hint(command) => command.run(),
            Command::Diverge(command) => command.run(),
            Command::Reset(command) => command.run(),
            Command::Submit(command) => command.run(),
            Command::Selftest(command) => command.run(),
            Command::Run(command) => command.run(),
            Command::Hadoop(command) => command.run(),
            Command::MapTask(command) => command.run(),
            Command::Profile(command) => command.run(),
            Command::Cuda(command) => command.run(),
            Command::Nvcc(command) => command.run(),
            Command::ProgramDevice => cuda_exec::serve_parent(),
            Command::Class(command) => command.run(),
            Command::Lab(command) => command.run(),
            Command::Handout(command) => command.run(),
            Command::Package(command) => command.run(),
            Command::Autograde(command) => command.run(),
            Command::Build(command) => command.run(),
            Command::Setup(command) => command.run(),
            Command::Doctor(command) => command.run(),
            Command::Demo(command) => command.run(),
            Command::Completions(command) => command.run(&Self::command()),
            Command::Agent => parlab_runner::agent::main().map(|()| Exit::Passed),
            Command::Cpu => {
                terminal::say(slurm::node_cpu());
                Ok(Exit::Passed)
            }
            Command::Bench(command) => command.run(),
            Command::Device => parlab_runner::device::server::main()
                .map(|()| Exit::Passed)
                .map_err(|error| Error::machine(error.to_string())),
        };
        terminal::clear_progress();
        exit
    }
}
