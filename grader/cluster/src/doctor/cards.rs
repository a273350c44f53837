//! Each card: whether it computes a known answer, and who else uses it.

use std::time::Duration;

use parlab_base::{format, terminal};
use parlab_cuda::{DeviceInfo, OpenError, Toolchain};
use parlab_runner::device::health::CardFault;
use parlab_runner::device::lock::Lock;
use parlab_runner::device::spec::DeviceSpec;
use parlab_runner::device::{cards, queries};
use parlab_sandbox::Confinement;
use serde::{Deserialize, Serialize};

use super::check::{Check, Status, gibibytes};
use super::diagnosis::Diagnosis;
use super::process::output_of;
use super::requirements::Requirements;

/// A card's check is named this, and then its number.
pub const NAME_PREFIX: &str = "card ";
/// What a confined test may use, beside the allowance of every device process.
const MEMORY_BYTES: u64 = 1 << 30;

#[derive(Debug, Serialize, Deserialize)]
pub struct CardReport {
    /// Among those that `CUDA_VISIBLE_DEVICES` allows.
    number: u32,
    #[serde(flatten)]
    pub info: DeviceInfo,
    /// Whether it gave the known answer; `None` if it was not tested.
    #[serde(rename = "sound")]
    pub passed: Option<bool>,
    start_seconds: Option<f64>,
    free_bytes: Option<u64>,
    /// The other programs on it; `None` if `nvidia-smi` does not say.
    users: Option<Vec<CardProcess>>,
}

#[derive(Debug, Serialize, Deserialize)]
struct CardProcess {
    pid: u32,
    user: Option<String>,
    program: String,
    memory_bytes: Option<u64>,
}

/// A check for each card, and a report for each that the driver could describe.
pub fn check(
    listed: Vec<Result<DeviceInfo, OpenError>>,
    toolchain: Option<&Toolchain>,
    confinement: Option<&Confinement>,
    requirements: &Requirements,
) -> (Vec<Check>, Vec<CardReport>) {
    let time_limit = requirements.time_limit;
    let processes = listed.iter().any(Result::is_ok).then(|| process_table(time_limit)).flatten();
    let mut checks = Vec::new();
    let mut reports = Vec::new();
    for (number, card) in (0..).zip(listed) {
        let name = format!("{NAME_PREFIX}{number}");
        terminal::progress(&format!("testing {name}"));
        match card {
            Ok(info) => {
                let users = processes.as_deref().map(|table| processes_on(&info, table, time_limit));
                let mut report =
                    CardReport { number, info, passed: None, start_seconds: None, free_bytes: None, users };
                let tested = report.test(&name, toolchain, confinement, requirements);
                checks.push(Check { text: format!("{}\n{}", report.describe(), tested.text), ..tested });
                reports.push(report);
            }
            Err(error) => {
                let fault = CardFault::Closed(error);
                checks.push(Check::problem(&name, Status::Fault, Diagnosis::from(&fault), &fault));
            }
        }
    }
    (checks, reports)
}

impl CardReport {
    fn test(
        &mut self,
        name: &str,
        toolchain: Option<&Toolchain>,
        confinement: Option<&Confinement>,
        requirements: &Requirements,
    ) -> Check {
        let warn = |diagnosis, text: &str| Check::problem(name, Status::Warning, diagnosis, text);
        let Some(toolchain) = toolchain else {
            let status = if requirements.cards == 0 { Status::Warning } else { Status::Fault };
            return Check::problem(
                name,
                status,
                Diagnosis::NotTested,
                "not tested, for want of a compiler that suits it",
            );
        };
        let lock = Lock::try_take(self.info.uuid.as_deref().unwrap_or_default());
        if let Ok(None) = lock {
            return warn(
                Diagnosis::CardLeased,
                "not tested, because that would disturb the run that holds it; try again later",
            );
        }
        let outcome = queries::test_device(toolchain, Some(self.number), None, requirements.time_limit);
        let healthy = match outcome {
            Ok(healthy) => healthy,
            Err(CardFault::Closed(error @ OpenError::Busy(_))) => {
                return warn(Diagnosis::from(&error), &error.to_string());
            }
            Err(fault) => {
                self.passed = Some(false);
                return Check::problem(name, Status::Fault, Diagnosis::from(&fault), &fault);
            }
        };
        self.passed = Some(true);
        self.start_seconds = Some(healthy.start.as_secs_f64());
        self.free_bytes = healthy.free_bytes;
        let spec = DeviceSpec::card(&self.info.name, toolchain);
        if let Some(Ok(sandbox)) = confinement.map(|all| all.for_device(spec.kind(), MEMORY_BYTES))
            && let Err(fault) =
                queries::test_device(toolchain, Some(self.number), Some(sandbox), requirements.time_limit)
        {
            let text = format!(
                "it works, but not for a confined submission ({}); find the layer in the way by setting \
                 PARLAB_SKIP_LAYERS to seccomp, landlock, user or limits",
                fault.to_string().split("; ").next().unwrap_or_default()
            );
            return Check::problem(name, Status::Fault, Diagnosis::ConfinementBlocksCard, text);
        }
        match &lock {
            Err(error) => warn(Diagnosis::NoLocks, &cards::cannot_lock(error)),
            Ok(_) if self.users.iter().flatten().next().is_some() => warn(
                Diagnosis::CardShared,
                "it works, but the other programs on it will disturb timing; wait for them, or use another card",
            ),
            Ok(_) => {
                let start = format::duration(healthy.start.as_secs_f64());
                Check::ok(
                    name,
                    format!("a context starts in {start}, and a test kernel gives the known answer"),
                )
            }
        }
    }

    fn describe(&self) -> String {
        let DeviceInfo { name, capability: (major, minor), multiprocessors, limits, .. } = &self.info;
        let free = self.free_bytes.map(|bytes| format!(", {} free", gibibytes(bytes))).unwrap_or_default();
        let user = |user: &CardProcess| {
            format!("{} ({}, pid {})", user.program, user.user.as_deref().unwrap_or("unknown user"), user.pid)
        };
        let users = match self.users.as_deref() {
            None => "unknown without nvidia-smi".to_owned(),
            Some([]) => "none".to_owned(),
            Some(users) => format::listed(&users.iter().map(user).collect::<Vec<_>>()),
        };
        format!(
            "{name}, capability {major}.{minor}, {multiprocessors} multiprocessors\n{}\nmemory: {}{free}\n\
             a block: {} threads, {} registers, {} KiB of shared memory\nother users: {users}",
            self.info.uuid.as_deref().unwrap_or_default(),
            gibibytes(self.info.memory_bytes),
            format::grouped(limits.threads_per_block.into()),
            format::grouped(limits.registers_per_block.into()),
            limits.shared_bytes_per_block / 1024,
        )
    }
}

/// The processes on every card, a row of CSV each.
fn process_table(time_limit: Duration) -> Option<String> {
    let query =
        ["--query-compute-apps=gpu_uuid,pid,used_memory,process_name", "--format=csv,noheader,nounits"];
    output_of("nvidia-smi", &query, time_limit).ok()
}

fn processes_on(card: &DeviceInfo, table: &str, time_limit: Duration) -> Vec<CardProcess> {
    let user = |row: &str| {
        let [uuid, pid, mebibytes, program] = row.splitn(4, ", ").collect::<Vec<_>>()[..] else {
            return None;
        };
        let number = pid.parse().ok().filter(|_| Some(uuid) == card.uuid.as_deref())?;
        let owner = output_of("ps", &["-o", "user=", "-p", pid], time_limit).ok();
        Some(CardProcess {
            pid: number,
            user: owner.map(|name| name.trim().to_owned()),
            program: program.to_owned(),
            memory_bytes: mebibytes.parse().ok().map(|count: u32| u64::from(count) << 20),
        })
    };
    table.lines().filter_map(user).collect()
}
