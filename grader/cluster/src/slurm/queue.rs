//! Submits, lists and cancels job arrays.

use std::path::Path;
use std::process::Command;

use parlab_base::error::Result;
use parlab_base::format;

use super::client::output_of;
use super::request::Request;

/// The user's jobs of one name. No other job is ever listed or cancelled.
pub struct Queue {
    pub name: String,
}

/// A job, or one task of an array, that has not ended.
pub struct QueuedJob {
    pub id: String,
    pub is_running: bool,
    /// Why it waits.
    pub reason: String,
}

impl Queue {
    /// Submits `count` tasks. Each runs `script` in `folder`, and leaves its log there.
    pub fn submit_array(
        &self,
        request: &Request,
        count: usize,
        max_running: Option<usize>,
        folder: &Path,
        script: &str,
    ) -> Result<()> {
        let mut command = Command::new("sbatch");
        let throttle = max_running.map(|max| format!("%{max}")).unwrap_or_default();
        // Slurm reads `%` and `\` in a log's path as its own. In such a folder, only its own remarks are lost.
        let is_plain = !folder.to_string_lossy().contains(['%', '\\']);
        let output = if is_plain { "--output=%A_%a.log" } else { "--output=/dev/null" };
        let log =
            format!("{}/\"${{SLURM_ARRAY_JOB_ID}}_$SLURM_ARRAY_TASK_ID.log\"", format::shell_word(folder));
        command.current_dir(folder).args(request.flags()).args([output, "--open-mode=append"]);
        command.arg(format!("--job-name={}", self.name)).arg(format!("--array=0-{}{throttle}", count - 1));
        output_of(&mut command, &format!("#!/bin/sh\nexec >>{log} 2>&1\n{script}\n")).map(drop)
    }

    pub fn list(&self) -> Result<Vec<QueuedJob>> {
        let mut command = Command::new("squeue");
        command
            .args(["--me", "--all", "--array", "--noheader", "--format=%i|%T|%r"])
            .arg(format!("--name={}", self.name));
        let parse = |line: &str| match line.splitn(3, '|').collect::<Vec<_>>()[..] {
            [id, state, reason] => Some(QueuedJob {
                id: id.to_owned(),
                is_running: state != "PENDING",
                reason: reason.to_owned(),
            }),
            _ => None,
        };
        Ok(output_of(&mut command, "")?.lines().filter_map(parse).collect())
    }

    /// Cancels those for which `should_cancel` holds, and returns how many.
    pub fn cancel(&self, should_cancel: impl Fn(&QueuedJob) -> bool) -> Result<usize> {
        let ids: Vec<_> = self.list()?.into_iter().filter(should_cancel).map(|job| job.id).collect();
        if !ids.is_empty() {
            output_of(Command::new("scancel").arg("--quiet").args(&ids), "")?;
        }
        Ok(ids.len())
    }
}
