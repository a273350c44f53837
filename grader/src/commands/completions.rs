//! `parlab completions`.

use clap::builder::PossibleValuesParser;
use clap::{Args, Command};
use clap_complete::Shell;
use parlab_base::error::{Exit, Result};

use crate::embedded::CATALOG;

const EXAMPLES: &str = "\
Examples:
  echo 'source <(parlab completions bash)' >> ~/.bashrc
  echo 'source <(parlab completions zsh)' >> ~/.zshrc
  parlab completions fish > ~/.config/fish/completions/parlab.fish";

/// Print a script that makes Tab complete commands, flags and the names of labs
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub struct Completions {
    shell: Shell,
}

/// A lab may also be a path, so only the script is told of the built-in names.
fn with_lab_names(command: Command) -> Command {
    let names = || PossibleValuesParser::new(CATALOG.names());
    let is_lab = |argument: &clap::Arg| ["lab", "labs"].contains(&argument.get_id().as_str());
    command
        .mut_args(|argument| if is_lab(&argument) { argument.value_parser(names()) } else { argument })
        .mut_subcommands(with_lab_names)
}

impl Completions {
    /// `whole` is the command with all its subcommands.
    pub fn run(self, whole: &Command) -> Result<Exit> {
        let shown = whole.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
        let mut command = with_lab_names(Command::new("parlab").subcommands(shown));
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "parlab", &mut script);
        parlab_base::terminal::print_bytes(&script);
        Ok(Exit::Passed)
    }
}
