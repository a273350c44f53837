//! A launch: which of a module's builds runs which blocks, and with which checks.
//!
//! A small launch runs once, with every check. A large one first has a sample of its blocks checked. Their writes
//! are then undone, and all the blocks run in the optimised build, in which only addresses are checked.

use super::history::History;
use super::{Build, Machine, ModuleId, stream_race};
use crate::exec::{self, Run, Sample, Setup};
use crate::memory::{BufferKind, Global};
use crate::race::Usage;
use crate::{Error, Finding, HostUse, Launch, Options, Outcome, ThreadPath, limits};

/// What a cooperative launch gets for its barrier across the grid.
const WORKSPACE_BYTES: u64 = 16;

/// A launch, and the builds that may run it.
struct Plan<'a> {
    launch: &'a Launch<'a>,
    checked: &'a Build,
    quick: &'a Build,
    /// True if the launch must say exactly what it touched, because other streams or the host may touch it too.
    tracks_footprints: bool,
}

impl Machine {
    /// Runs a kernel to its end, on the current rayon pool.
    pub fn launch(&mut self, module: ModuleId, launch: &Launch) -> Result<Outcome, Error> {
        let workspace =
            launch.cooperative.then(|| self.global.allocate(WORKSPACE_BYTES, "", BufferKind::Variable));
        self.global.grid_workspace = workspace.transpose()?;
        let outcome = self.run_launch(module, launch);
        self.global.grid_workspace.take().into_iter().for_each(|workspace| self.global.free(workspace));
        outcome
    }

    fn run_launch(&mut self, module: ModuleId, launch: &Launch) -> Result<Outcome, Error> {
        let stream = self.stream_index(launch.stream)?;
        let kind = (module.0, launch.kernel.to_owned(), launch.grid, launch.block);
        let module = self.modules.get(module.0 as usize).ok_or(Error::InvalidHandle("module"))?;
        let optimised =
            module.optimised.as_ref().filter(|_| module.interchangeable || launch.options.counters);
        let plan = Plan {
            launch,
            checked: &module.main,
            quick: optimised.unwrap_or(&module.main),
            tracks_footprints: launch.options.checks
                && (self.streams.count() > 1 || self.global.shares_with_host()),
        };
        let setup = plan.checked.setup(launch, &self.global)?;
        let run = plan.run(&mut self.global, self.histories.entry(kind).or_default());
        self.global.keep_changes();
        let Run { mut outcome, uses } = run?;
        self.streams.begin(stream);
        for (buffer, usage) in uses {
            // With atomics of the whole system, the host may be meant to join in.
            if let Some(start) =
                self.global.buffers[buffer].on_host.filter(|_| !setup.program.has_system_scope)
            {
                let ranges =
                    usage.ranges.iter().map(|range| start + range.start as u64..start + range.end as u64);
                outcome.host_uses.push(HostUse {
                    start,
                    ranges: ranges.collect(),
                    writes: usage.usage != Usage::Read,
                });
            }
            let name = setup.buffer_name(&self.global, buffer);
            let race = stream_race(&mut self.streams, stream, buffer, name, usage);
            outcome.findings.extend(race.map(|race| Finding {
                file: if race.file.is_empty() { setup.kernel.file.clone() } else { race.file },
                kernel: Some(setup.kernel.source_name.clone()),
                ..race
            }));
        }
        outcome.findings.truncate(limits::MAX_FINDINGS);
        if let Some(follow) = launch.options.follow {
            let number = self.path.as_ref().map_or(1, |path| path.launches + 1);
            let has_finding = !outcome.findings.is_empty();
            let is_wanted = |kept: &ThreadPath| {
                follow.launch.map_or(has_finding && !kept.has_finding, |wanted| wanted == number)
            };
            let path = self.path.take().filter(|kept| !is_wanted(kept)).unwrap_or_else(|| {
                let (kernel, steps) = (setup.kernel.source_name.clone(), std::mem::take(&mut outcome.steps));
                ThreadPath {
                    kernel,
                    launch: number,
                    launches: 0,
                    grid: launch.grid,
                    block: launch.block,
                    has_finding,
                    steps,
                }
            });
            self.path = Some(ThreadPath { launches: number, ..path });
        }
        Ok(outcome)
    }

    /// The path of the thread that launches have followed. It is of the first launch if the one asked for never came.
    pub fn take_path(&mut self) -> Option<ThreadPath> {
        self.path.take()
    }
}

impl Build {
    pub(super) fn setup<'a>(&'a self, launch: &'a Launch<'a>, global: &Global) -> Result<Setup<'a>, Error> {
        let (kernel, program) = self.module.program(launch.kernel)?;
        Setup::new(program, kernel, launch, &self.variables, global)
    }
}

impl Plan<'_> {
    fn run(&self, global: &mut Global, history: &mut History) -> Result<Run, Error> {
        let options = self.launch.options;
        if !options.checks {
            return self.run_unchecked(global, options.shortcuts);
        }
        // Counters come from the optimised build, so then even a small launch runs twice.
        let counts_apart = options.counters && !std::ptr::eq(self.checked, self.quick);
        let launch = Launch {
            options: Options { counters: options.counters && !counts_apart, ..options },
            ..*self.launch
        };
        let mut setup = self.checked.setup(&launch, global)?;
        setup.tracks_footprints = self.tracks_footprints;
        let has_shared_memory = !setup.program.shared.is_empty();
        let was_ample = options.shortcuts && history.is_ample();
        let sample = match options.sampling {
            None => Sample::Small,
            Some(sampling) => {
                global.remember_changes();
                setup.give_up_after = sampling.block_effort.map(|usual| {
                    if options.shortcuts { history.block_effort(usual, has_shared_memory) } else { usual }
                });
                exec::run_sample(&setup, global, sampling.allowance)?
            }
        };
        let (mut checked, is_whole) = match sample {
            Sample::Whole(run) => (run, true),
            Sample::Part(run) => (run, false),
            Sample::Small => {
                global.undo_changes();
                if counts_apart {
                    global.remember_changes();
                }
                setup.give_up_after = None;
                (exec::run(&setup, global)?, true)
            }
        };
        history.add(&checked.outcome);
        checked.outcome.is_abridged =
            was_ample && checked.outcome.sampled_blocks.is_some_and(|ended| ended < setup.blocks().min(2));
        if checked.outcome.aborted || is_whole && !counts_apart {
            return Ok(checked);
        }
        global.undo_changes();
        match self.run_unchecked(global, options.shortcuts && history.allows_lockstep(has_shared_memory)) {
            Ok(quick) => Ok(Run { outcome: merge(checked.outcome, quick.outcome), uses: checked.uses }),
            Err(_) if !checked.outcome.findings.is_empty() => Ok(checked),
            Err(error) => Err(error),
        }
    }

    fn run_unchecked(&self, global: &mut Global, shortcuts: bool) -> Result<Run, Error> {
        let launch =
            Launch { options: Options { checks: false, shortcuts, ..self.launch.options }, ..*self.launch };
        exec::run(&self.quick.setup(&launch, global)?, global)
    }
}

/// The results of the quick run, with the findings of the checked one, which are the better ones.
fn merge(checked: Outcome, quick: Outcome) -> Outcome {
    let mut findings = checked.findings;
    if findings.is_empty() {
        findings = quick.findings;
    } else if let Some(stopper) = quick.stopped_by() {
        findings.truncate(limits::MAX_FINDINGS - 1);
        findings.push(stopper.clone());
    }
    let is_checked = !checked.cautions.is_empty() || checked.sampled_blocks.is_none();
    Outcome {
        findings,
        cautions: if is_checked { checked.cautions } else { quick.cautions },
        sampled_blocks: checked.sampled_blocks,
        is_abridged: checked.is_abridged,
        checking_effort: checked.checking_effort,
        ..quick
    }
}
