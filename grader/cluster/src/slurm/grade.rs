//! Grades on a node: builds a bundle here, and runs `parlab grade --bundle` there.

use std::ffi::OsString;
use std::io::IsTerminal;
use std::path::Path;
use std::process::Stdio;

use parlab_base::error::{Error, Exit, OrMachine, Result};
use parlab_base::format::shell_word;
use parlab_base::{files, private, terminal};
use parlab_compile::pack;
use parlab_engine::Context;
use parlab_engine::bench::probes;
use parlab_lab::{Lab, Submission, Track};
use parlab_runner::device::spec::DeviceChoice;

use super::settings::Settings;
use super::{client, cpu};

const JOB_MINUTES: u32 = 15;

/// Waits for the job, which writes its report into `out`, and returns how it ended. `flags` are passed on to it.
pub fn grade_on_node(
    mut context: Context,
    settings: &Settings,
    work: Vec<(Lab, Submission, Vec<Track>)>,
    out: &Path,
    flags: &[String],
) -> Result<Exit> {
    files::check_writable(&out.join("report.json"))?;
    let has_gpu_track = work.iter().any(|(.., tracks)| tracks.contains(&Track::Gpu));
    let wants_gpu = has_gpu_track && context.device != DeviceChoice::Sim;
    let request = settings.request_for(
        &Vec::from_iter(work.iter().flat_map(|(.., tracks)| tracks.clone())),
        wants_gpu,
        JOB_MINUTES,
    )?;
    if wants_gpu && request.gpus == 0 {
        terminal::note("Slurm offers this job no GPU, so none is asked for.");
    }
    if has_gpu_track {
        // This fetches the CUDA compiler into the cache, which nodes often share and seldom can fill.
        context.device = DeviceChoice::Sim;
        let _ = context.gpus();
    }
    let parlab = shell_word(std::env::current_exe().or_machine("find this program")?);
    let cpu = cpu::query(&request, &parlab)?;
    context.builder.aim_at(&cpu);
    let chosen: Vec<_> = work.into_iter().map(|(lab, submission, _)| (lab, submission)).collect();
    // Beside the report, which the node must be able to write in any case.
    let scratch = private::temporary_folder_in(out, ".slurm").or_machine("make a folder for the job")?;
    let bundle = scratch.path().join("bundle");
    let exit_file = scratch.path().join("code");
    files::write(&bundle, pack::pack(context.builder.compilers()?, &chosen, false, &probes::units())?.0)?;

    let mut arguments: Vec<OsString> =
        vec!["grade".into(), "--bundle".into(), bundle.into(), "--out".into(), out.into()];
    arguments.extend(flags.iter().map(OsString::from));
    let arguments: Vec<_> = arguments.iter().map(shell_word).collect();
    let colour = if std::io::stdout().is_terminal() { "CLICOLOR_FORCE=1 " } else { "" };
    // `srun` ends with 1 for its own failures too, so the code comes back in a file.
    let script = format!("{colour}{parlab} {}; echo $? >{}", arguments.join(" "), shell_word(&exit_file));
    // The first node grades, and starts ranks on the others.
    let script = format!("[ \"${{SLURM_PROCID:-0}}\" = 0 ] || exit 0; {script}");
    terminal::clear_progress();
    terminal::note(&format!("Built for {cpu}. Asking Slurm for: {}", request.flags().join(" ")));
    client::srun(&request, &script, Stdio::inherit())?;
    match files::read_text(&exit_file).unwrap_or_default().trim() {
        "0" => Ok(Exit::Passed),
        "1" => Ok(Exit::FellShort),
        "2" => Ok(Exit::Usage),
        "3" => Ok(Exit::Machine),
        _ => Err(Error::machine(
            "the job did not run to its end, which says nothing of your work; check that nodes can see this folder, and run it again",
        )),
    }
}
