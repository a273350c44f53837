//! `parlab grade --slurm`.

use std::path::Path;

use parlab_base::error::{Exit, Result};
use parlab_cluster::slurm::{self, Settings};
use parlab_engine::Selection;

use super::slurm_options::SlurmOptions;
use super::subject::Subject;

/// `flags` are those of `grade` that `subject` does not hold.
pub fn grade(subject: &Subject, options: &SlurmOptions, out: &Path, flags: &[String]) -> Result<Exit> {
    let context = subject.context()?;
    let work = subject.work(&context, &Selection::default())?;
    let flags = [&flags_of(subject), flags].concat();
    slurm::grade_on_node(context, &options.over(Settings::default()), work, out, &flags)
}

/// The flags of `subject` that the job needs too.
fn flags_of(subject: &Subject) -> Vec<String> {
    let device = subject.machine.device_flag();
    let switches =
        [(subject.machine.offline, "--offline"), (subject.confined, "--confined"), (subject.json, "--json")];
    let switches = switches.into_iter().filter(|&(is_on, _)| is_on).map(|(_, flag)| flag.to_owned());
    subject.track.map(|track| format!("--track={track}")).into_iter().chain(device).chain(switches).collect()
}
