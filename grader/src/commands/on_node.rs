//! `parlab grade --slurm`: builds here, and runs `parlab grade --bundle` on a node.

use std::ffi::OsString;
use std::io::IsTerminal;
use std::path::Path;
use std::process::Stdio;

use parlab_base::error::{Error, Exit, OrMachine, Result};
use parlab_base::format::shell_word;
use parlab_base::{files, terminal};
use parlab_cluster::slurm::{self, Request, Settings, SlurmOptions};
use parlab_compile::pack;
use parlab_engine::Selection;
use parlab_engine::bench::probes;
use parlab_lab::Track;
use parlab_runner::device::spec::DeviceChoice;

use super::subject::Subject;

const MINUTES: u32 = 15;

/// `flags` are those of `grade` that `subject` does not hold.
pub fn grade(subject: &Subject, options: &SlurmOptions, out: &Path, flags: &[String]) -> Result<Exit> {
    let mut context = subject.context()?;
    let work = subject.work(&context, &Selection::default())?;
    files::check_writable(&out.join("report.json"))?;
    let has_gpu_track = work.iter().any(|(.., tracks)| tracks.contains(&Track::Gpu));
    let wants_gpu = has_gpu_track && subject.machine.device != DeviceChoice::Sim;
    let request = options.over(Settings::default()).request(wants_gpu, MINUTES)?;
    if wants_gpu && request.gpus == 0 {
        terminal::note("Slurm lists no GPU for this job, so none is asked for.");
    }
    if has_gpu_track {
        // This fetches the CUDA compiler into the cache, which nodes often share and seldom can fill.
        context.device = DeviceChoice::Sim;
        let _ = context.gpus();
    }
    let parlab = shell_word(std::env::current_exe().or_machine("find this program")?);
    let cpu = ask_for_cpu(&request, &parlab)?;
    context.builder.aim_at(&cpu);
    let chosen: Vec<_> = work.into_iter().map(|(lab, submission, _)| (lab, submission)).collect();
    // Beside the report, which the node must be able to write in any case.
    let scratch =
        tempfile::Builder::new().prefix(".slurm").tempdir_in(out).or_machine("make a folder for the job")?;
    let bundle = scratch.path().join("bundle");
    let code = scratch.path().join("code");
    files::write(&bundle, pack::pack(context.builder.rustc()?, &chosen, false, &probes::units())?.0)?;

    let mut arguments: Vec<OsString> =
        vec!["grade".into(), "--bundle".into(), bundle.into(), "--out".into(), out.into()];
    arguments.extend(passed_on(subject).into_iter().chain(flags.iter().cloned()).map(OsString::from));
    let arguments: Vec<_> = arguments.iter().map(shell_word).collect();
    let colour = if std::io::stdout().is_terminal() { "CLICOLOR_FORCE=1 " } else { "" };
    // `srun` ends with 1 for its own failures too, so the code comes back in a file.
    let script = format!("{colour}{parlab} {}; echo $? >{}", arguments.join(" "), shell_word(&code));
    terminal::clear_progress();
    terminal::note(&format!("Built for {cpu}. Asking Slurm for: {}", request.flags().join(" ")));
    slurm::run(&request, &script, Stdio::inherit())?;
    match files::read_text(&code).unwrap_or_default().trim() {
        "0" => Ok(Exit::Passed),
        "1" => Ok(Exit::FellShort),
        "2" => Ok(Exit::Usage),
        "3" => Ok(Exit::Machine),
        _ => Err(Error::machine(
            "the job did not run to its end, which says nothing of your work; check that nodes can see this folder, and run it again",
        )),
    }
}

fn ask_for_cpu(request: &Request, parlab: &str) -> Result<String> {
    terminal::clear_progress();
    terminal::note("Asking a node for its processor.");
    let answer =
        slurm::run(&request.for_a_look(), &format!("exec {parlab} {}", slurm::CPU_COMMAND), Stdio::piped())?;
    // A site's prologue may print first.
    answer.and_then(|answer| Some(answer.lines().last()?.trim().to_owned())).ok_or_else(|| {
        Error::machine(format!("no job could run; the reason is above. Nodes must see {parlab}, and your course may need --partition or --account"))
    })
}

fn passed_on(subject: &Subject) -> Vec<String> {
    let device = subject.machine.device_flag();
    let switches =
        [(subject.machine.offline, "--offline"), (subject.confined, "--confined"), (subject.json, "--json")];
    let switches = switches.into_iter().filter(|&(is_on, _)| is_on).map(|(_, flag)| flag.to_owned());
    subject.track.map(|track| format!("--track={track}")).into_iter().chain(device).chain(switches).collect()
}
