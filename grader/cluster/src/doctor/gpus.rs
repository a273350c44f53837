//! The CUDA compiler, the driver and each card.

use std::time::Duration;

use parlab_base::{format, os, terminal};
use parlab_cuda::{Card, DeviceInfo, OpenError, Toolchain, ToolchainSearch};
use parlab_runner::device::health::CardFault;
use parlab_runner::device::lock::Lock;
use parlab_runner::device::spec::DeviceSpec;
use parlab_runner::device::{cards, queries};
use parlab_sandbox::Confinement;
use serde::{Deserialize, Serialize};

use super::{Check, Demands, Status, gibibytes, tools};

const COMPILER: &str = "cuda-compiler";
/// What a confined test may use, beside the allowance of every device process.
const MEMORY_BYTES: u64 = 1 << 30;

#[derive(Debug, Serialize, Deserialize)]
pub struct CardFacts {
    /// Among those that `CUDA_VISIBLE_DEVICES` allows.
    pub number: u32,
    #[serde(flatten)]
    pub info: DeviceInfo,
    /// Whether it gave the known answer; `None` if it was not tested.
    pub sound: Option<bool>,
    pub start_seconds: Option<f64>,
    pub free_bytes: Option<u64>,
    /// The other programs on it; `None` if `nvidia-smi` does not say.
    pub users: Option<Vec<User>>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct User {
    pub pid: u32,
    pub user: Option<String>,
    pub program: String,
    pub memory_bytes: Option<u64>,
}

/// Adds the checks, and returns what is known of each card that the driver could describe.
pub fn examine(
    demands: &Demands,
    confinement: Option<&Confinement>,
    checks: &mut Vec<Check>,
) -> Vec<CardFacts> {
    terminal::progress("asking the NVIDIA driver");
    let listed = queries::list_cards(demands.time_limit);
    let first = listed.iter().flatten().flatten().next();
    let (compiler, toolchain) = compiler(first);
    checks.extend([compiler, driver(&listed, demands.cards)]);
    let programs = first.and_then(|_| programs_on_cards(demands.time_limit));
    let mut cards = Vec::new();
    for (number, card) in (0..).zip(listed.unwrap_or_default()) {
        let name = format!("card {number}");
        terminal::progress(&format!("testing {name}"));
        let mut card = match card {
            Ok(info) => {
                let users = programs.as_deref().map(|table| users_of(&info, table, demands.time_limit));
                CardFacts { number, info, sound: None, start_seconds: None, free_bytes: None, users }
            }
            Err(error) => {
                let fault = CardFault::Closed(error);
                checks.push(Check::problem(&name, Status::Fault, fault.diagnosis(), &fault));
                continue;
            }
        };
        let tested = card.test(&name, toolchain.as_ref(), confinement, demands);
        checks.push(Check { text: format!("{}\n{}", card.describe(), tested.text), ..tested });
        cards.push(card);
    }
    cards
}

fn compiler(card: Option<&DeviceInfo>) -> (Check, Option<Toolchain>) {
    let search =
        ToolchainSearch { offline: true, card: card.cloned(), ..ToolchainSearch::new(os::cache_folder()) };
    let mut found = Toolchain::find(&search, &mut |_| {});
    if card.is_some() && search.choice.is_none() && !found.as_ref().is_ok_and(Toolchain::is_nvrtc) {
        // The search passes over an NVRTC that does not suit the card, which is just what should be said.
        found = Toolchain::any_nvrtc(&search.cache).map_or(found, Ok);
    }
    let toolchain = match found {
        Ok(toolchain) => toolchain,
        Err(error) if search.choice.is_some() => {
            return (Check::problem(COMPILER, Status::Fault, "no-compiler", error), None);
        }
        Err(_) => {
            let text = "none is installed; the first gpu track fetches one, and `parlab setup` does it now";
            return (Check::problem(COMPILER, Status::Absent, "no-compiler", text), None);
        }
    };
    let check = match (card.map(|card| toolchain.check_suits(card)), &toolchain) {
        (Some(Err(why)), Toolchain::Clang { .. }) => {
            Check::problem(COMPILER, Status::Warning, "no-compiler", why)
        }
        (Some(Err(why)), Toolchain::Nvrtc { version, .. }) => {
            let is_newer =
                card.and_then(|card| card.driver_version).is_some_and(|driver| driver.0 < version.0);
            let diagnosis =
                if is_newer { "compiler-newer-than-driver" } else { "compiler-does-not-suit-card" };
            Check::problem(COMPILER, Status::Fault, diagnosis, why)
        }
        _ => match queries::test_device(&toolchain, None, None, Duration::from_secs(60)) {
            Ok(_) => Check::ok(COMPILER, format!("{toolchain}, at {}", toolchain.path().display())),
            Err(fault) => {
                let why = if let CardFault::Fails(why) = fault { why } else { "no right answer".to_owned() };
                let text =
                    format!("{toolchain} fails on a small test kernel ({why}); run `parlab setup --refetch`");
                Check::problem(COMPILER, Status::Fault, "compiler-fails", text)
            }
        },
    };
    let toolchain = (check.status == Status::Ok).then_some(toolchain);
    (check, toolchain)
}

fn driver(listed: &Result<Vec<Result<DeviceInfo, OpenError>>, OpenError>, wanted: u32) -> Check {
    let problem =
        |status, diagnosis, text: &dyn std::fmt::Display| Check::problem("driver", status, diagnosis, text);
    let on_bus = Card::count_on_bus();
    let optional = if wanted == 0 { Status::Absent } else { Status::Fault };
    let count = match listed {
        Ok(cards) => cards.len() as u32,
        Err(OpenError::NoDriver | OpenError::NoCard) if on_bus == 0 => {
            let text = match wanted {
                0 => "there is no NVIDIA card, so gpu tracks run on the simulator".to_owned(),
                _ => format!("there is no NVIDIA card, where there should be {wanted}; see `lspci -d 10de:`"),
            };
            return problem(optional, "no-card", &text);
        }
        Err(error @ OpenError::NoDriver) => {
            let text = "there is an NVIDIA card, but no driver is running; install or load it (`modprobe nvidia`). \
                Until then gpu tracks run on the simulator";
            return problem(Status::Fault, error.diagnosis(), &text);
        }
        Err(error @ OpenError::Hidden(_)) => return problem(optional, error.diagnosis(), error),
        Err(OpenError::NoCard) => 0,
        Err(error) => return problem(Status::Fault, error.diagnosis(), error),
    };
    let (major, minor) = Card::driver_version().unwrap_or_default();
    let visible = std::env::var("CUDA_VISIBLE_DEVICES").ok();
    let seen = format!(
        "CUDA {major}.{minor}, with {}{}",
        format::counted(count as usize, "card", "cards"),
        visible.as_ref().map(|list| format!(" under CUDA_VISIBLE_DEVICES={list}")).unwrap_or_default()
    );
    let advice = "compare `nvidia-smi -L` with `lspci -d 10de:`, and look for `Xid` in `dmesg`";
    if count < wanted {
        problem(Status::Fault, "card-missing", &format!("{seen}, where there should be {wanted}; {advice}"))
    } else if count < on_bus && visible.is_none() {
        // A container may have been given only some of them.
        let status = if count == 0 { Status::Fault } else { Status::Warning };
        problem(status, "card-missing", &format!("{seen}, where the PCI bus has {on_bus}; {advice}"))
    } else {
        Check::ok("driver", seen)
    }
}

impl CardFacts {
    fn test(
        &mut self,
        name: &str,
        toolchain: Option<&Toolchain>,
        confinement: Option<&Confinement>,
        demands: &Demands,
    ) -> Check {
        let warn = |diagnosis, text: &str| Check::problem(name, Status::Warning, diagnosis, text);
        let Some(toolchain) = toolchain else {
            let status = if demands.cards == 0 { Status::Warning } else { Status::Fault };
            return Check::problem(
                name,
                status,
                "not-tested",
                "not tested, for want of a compiler that suits it",
            );
        };
        let lock = Lock::try_take(self.info.uuid.as_deref().unwrap_or_default());
        if let Ok(None) = lock {
            return warn(
                "card-leased",
                "not tested, because that would disturb the run that holds it; try again later",
            );
        }
        let examined = queries::test_device(toolchain, Some(self.number), None, demands.time_limit);
        let sound = match examined {
            Ok(sound) => sound,
            Err(CardFault::Closed(error @ OpenError::Busy(_))) => {
                return warn(error.diagnosis(), &error.to_string());
            }
            Err(fault) => {
                self.sound = Some(false);
                return Check::problem(name, Status::Fault, fault.diagnosis(), &fault);
            }
        };
        self.sound = Some(true);
        self.start_seconds = Some(sound.start.as_secs_f64());
        self.free_bytes = sound.free_bytes;
        let spec = DeviceSpec::card(&self.info.name, toolchain);
        if let Some(Ok(sandbox)) = confinement.map(|all| all.for_device(spec.kind(), MEMORY_BYTES))
            && let Err(fault) =
                queries::test_device(toolchain, Some(self.number), Some(sandbox), demands.time_limit)
        {
            let text = format!(
                "it works, but not for a confined submission ({}); find the layer in the way by setting \
                 PARLAB_SKIP_LAYERS to seccomp, landlock, user or limits",
                fault.to_string().split("; ").next().unwrap_or_default()
            );
            return Check::problem(name, Status::Fault, "confinement-blocks-card", text);
        }
        match &lock {
            Err(error) => warn("no-locks", &cards::cannot_lock(error)),
            Ok(_) if self.users.iter().flatten().next().is_some() => warn(
                "card-shared",
                "it works, but the other programs on it will disturb timing; wait for them, or use another card",
            ),
            Ok(_) => {
                let start = format::duration(sound.start.as_secs_f64());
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
        let user = |user: &User| {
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

fn programs_on_cards(time_limit: Duration) -> Option<String> {
    let query =
        ["--query-compute-apps=gpu_uuid,pid,used_memory,process_name", "--format=csv,noheader,nounits"];
    tools::ask("nvidia-smi", &query, time_limit)?.ok()
}

fn users_of(card: &DeviceInfo, table: &str, time_limit: Duration) -> Vec<User> {
    let user = |row: &str| {
        let [uuid, pid, mebibytes, program] = row.splitn(4, ", ").collect::<Vec<_>>()[..] else {
            return None;
        };
        let number = pid.parse().ok().filter(|_| Some(uuid) == card.uuid.as_deref())?;
        let owner = tools::ask("ps", &["-o", "user=", "-p", pid], time_limit).and_then(Result::ok);
        Some(User {
            pid: number,
            user: owner.map(|name| name.trim().to_owned()),
            program: program.to_owned(),
            memory_bytes: mebibytes.parse().ok().map(|count: u32| u64::from(count) << 20),
        })
    };
    table.lines().filter_map(user).collect()
}
