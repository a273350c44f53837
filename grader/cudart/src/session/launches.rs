//! Kernels: what a card would refuse, running them, and what they need of a multiprocessor.

use std::rc::Rc;

use parlab_cuda::{
    Coverage, FindingKind, Kernel, KernelProfile, LaunchShape, Limits, Occupancy, check_launch,
};
use parlab_sim::{self as sim, limits};

use super::state::{Function, Loaded, Session};
use super::work::{Launch, Work};
use crate::DeviceCode;
use crate::status::{Failure, Outcome, Status, require};

/// Kinds of launch, as `library/calls.cpp` numbers them.
pub(super) const BY_CHEVRONS: u64 = 1;
const COOPERATIVE: u64 = 2;
/// What a kernel may print between two waits, as on an H100.
const PRINTED_BYTES: usize = 8 << 20;

impl Session {
    /// A registered kernel, with its module. Its resources are complete from then on.
    fn function(&mut self, stub: u64) -> Outcome<(&mut Function, Loaded)> {
        self.load()?;
        let unknown = || Status::InvalidResourceHandle.because("it is given a function that is no kernel");
        let function = self.functions.get_mut(&stub).ok_or_else(unknown)?;
        let loaded = self
            .binaries
            .get(&function.binary)
            .and_then(|binary| binary.loaded.clone())
            .ok_or_else(unknown)?;
        let symbol = loaded.optimised.name_in_part(loaded.part, &function.kernel.symbol);
        let shared = &mut function.kernel.resources.static_shared_bytes;
        if *shared == 0 {
            *shared = loaded.optimised.kernel(&symbol)?.static_shared_bytes;
        }
        Ok((function, loaded))
    }

    pub(super) fn launch_of(&mut self, words: &[u64]) -> Outcome<Work> {
        let &[stub, pointers, gx, gy, gz, bx, by, bz, shared, _, kind, ..] = words else {
            return Err(Status::InvalidValue.into());
        };
        let narrow = |side: u64| side as u32;
        let shared_bytes = shared.try_into().unwrap_or(u32::MAX);
        let shape =
            LaunchShape { grid: [gx, gy, gz].map(narrow), block: [bx, by, bz].map(narrow), shared_bytes };
        let (function, _) = self.function(stub)?;
        function.check(&shape, kind == COOPERATIVE)?;
        let sizes: Vec<_> =
            function.kernel.parameters.iter().map(|parameter| parameter.bytes as u64).collect();
        let pointers = self.read_words(pointers, sizes.len() as u64)?;
        let arguments = pointers
            .into_iter()
            .zip(sizes)
            .map(|(at, bytes)| self.read(at, bytes))
            .collect::<Outcome<_>>()?;
        Ok(Work::Launch(Launch { function: stub, shape, arguments, is_cooperative: kind == COOPERATIVE }))
    }

    pub(super) fn run_kernel(&mut self, queue: sim::Stream, launch: &Launch) -> Outcome {
        let settings = self.settings;
        let (function, loaded) = self.function(launch.function)?;
        let (kernel, effort) = (function.kernel.clone(), function.checking_effort);
        let symbol = loaded.debug.name_in_part(loaded.part, &kernel.symbol);
        let names: Vec<_> = kernel.parameters.iter().map(|parameter| parameter.name.clone()).collect();
        // Counting runs the optimised build, whose function pointers would be wrong in the other.
        let checks = !settings.profile || self.machine.builds_are_interchangeable(loaded.id);
        let mut job = sim::Launch {
            kernel: &symbol,
            grid: launch.shape.grid,
            block: launch.shape.block,
            dynamic_shared_bytes: launch.shape.shared_bytes,
            args: &launch.arguments,
            arg_names: &names,
            stream: queue,
            cooperative: launch.is_cooperative,
            options: sim::Options {
                checks,
                sampling: (!settings.check_all).then(|| sim::Sampling::after(effort, true)),
                shortcuts: settings.shortcuts,
                counters: settings.profile,
                limits_launch: false,
                printed_bytes: PRINTED_BYTES,
                ..sim::Options::default()
            },
        };
        if let Some(lab) = &self.lab {
            job.options = lab.options();
        }
        let checks = job.options.checks;
        self.fill_mirrors(launch)?;
        self.time_launch(loaded.id, &job, &kernel, &loaded.optimised.kernel(&symbol)?.file);
        if self.only_estimates() {
            return Ok(());
        }
        self.log().running = Some(kernel.name.clone());
        let outcome = self.machine.launch(loaded.id, &job);
        self.log().running = None;
        let mut outcome = outcome.map_err(|error| self.cannot_run(&kernel, error))?;
        self.empty_mirrors()?;
        self.lab.iter_mut().for_each(|lab| lab.add_launch(&outcome));
        self.functions
            .entry(launch.function)
            .and_modify(|function| function.checking_effort += outcome.checking_effort);
        self.count(&kernel, &loaded.optimised.kernel(&symbol)?.file, launch.shape, &outcome, checks);
        if !outcome.printed.is_empty() {
            let (printed, _) =
                self.context.printed.get_or_insert_with(|| (Vec::new(), Rc::clone(&self.call)));
            if outcome.printed_truncated || printed.len() > PRINTED_BYTES {
                let note = format!(
                    "the kernel `{}` printed more than a card keeps, and the rest is lost",
                    kernel.name
                );
                parlab_base::parallel::lock(&self.log).add_note(note);
            }
            printed.extend(outcome.printed.bytes().take(PRINTED_BYTES.saturating_sub(printed.len())));
        }
        let what = format!("the kernel `{}`", kernel.name);
        for used in std::mem::take(&mut outcome.host_uses) {
            self.watch(queue, Some(used.start), used.ranges, used.writes, &what)?;
        }
        let is_endless = outcome.stopped_by().is_some_and(|finding| finding.kind == FindingKind::EndlessLoop);
        self.report_of_kernel(&kernel, launch, outcome)?;
        if is_endless {
            let (printed, _) = self.context.printed.take().unwrap_or_default();
            return self.print(&printed).and(Err(Failure::Stop));
        }
        Ok(())
    }

    fn cannot_run(&mut self, kernel: &Kernel, error: sim::Error) -> Failure {
        match error {
            sim::Error::Unsupported { instruction, .. } if instruction.ends_with("()") => self.stop_for(&format!(
                "the kernel `{}` calls `{instruction}`, which neither the program nor the simulator has; if another \
                 file defines it, compile both with `-rdc=true`",
                kernel.name
            )),
            sim::Error::Unsupported { instruction, line } => {
                let line = line.map(|line| format!("line {line} of ")).unwrap_or_default();
                self.lack(&format!("the instruction `{instruction}` for {line}the kernel `{}`", kernel.name))
            }
            sim::Error::OverBudget(_) => self.stop_for(&error.to_string()),
error => error.into(),
        }
    }

    fn count(
        &mut self,
        kernel: &Kernel,
        file: &str,
        shape: LaunchShape,
        outcome: &sim::Outcome,
        checked: bool,
    ) {
        let mut lines = outcome.lines.clone();
        for sample in lines.iter_mut().flat_map(|line| &mut line.samples) {
            sample.buffer = self.with_names(&sample.buffer).replace('`', "");
        }
        let mut log = self.log();
        if checked {
            log.coverage += Coverage::of(&shape, outcome);
        } else {
            log.add_note("a program with function pointers on the device has only its addresses checked while it is profiled".into());
        }
        if outcome.is_abridged {
            log.add_note(format!(
                "the kernel `{}` is launched in one shape again and again, so in its later launches only the start of \
                 two blocks had every check",
                kernel.name
            ));
        }
        if self.settings.profile {
            let profiles = &mut log.profiles;
            let known =
                profiles.iter().position(|(other, profile)| other == file && profile.kernel == *kernel);
            let index = known.unwrap_or_else(|| {
                profiles.push((file.to_owned(), KernelProfile::new(kernel.clone(), file, shape)));
                profiles.len() - 1
            });
            profiles[index].1.add_launch(&shape, &outcome.totals, &lines);
        }
    }

    /// Gives the simulator the contents of the host's own memory that kernels can reach.
    fn fill_mirrors(&mut self, launch: &Launch) -> Outcome {
        for word in launch.arguments.iter().flat_map(|argument| argument.as_chunks().0) {
            self.mirror(u64::from_le_bytes(*word))?;
        }
        for start in self.mirrored.clone() {
            let bytes = self.allocations[&start].bytes;
            let data = self.unwatched(Some(start), |session| session.read(start, bytes))?;
            self.machine.replace_contents(start, &data);
        }
        Ok(())
    }

    fn empty_mirrors(&mut self) -> Outcome {
        for start in self.mirrored.clone() {
            let data = self.machine.contents(start).to_vec();
            self.unwatched(Some(start), |session| session.write(start, &data))?;
        }
        Ok(())
    }

    pub(super) fn allow_shared(&mut self, stub: u64, bytes: u64) -> Outcome {
        let (function, _) = self.function(stub)?;
        let room = limits::MAX_SHARED_BYTES.saturating_sub(function.kernel.resources.static_shared_bytes);
        require(bytes <= room.into(), Status::InvalidValue)?;
        function.allowed_shared = Some(bytes as u32);
        Ok(())
    }

    pub(super) fn describe_kernel(&mut self, to: u64, stub: u64) -> Outcome {
        let (function, _) = self.function(stub)?;
        let resources = function.kernel.resources;
        let fits = |threads: &u32| {
            check_launch(&function.kernel, &LaunchShape::linear(1, *threads), &Limits::H100).is_ok()
        };
        let words = [
            resources.static_shared_bytes,
            resources.local_bytes,
            (1..=limits::MAX_BLOCK_THREADS).rev().find(fits).unwrap_or(0),
            resources.registers.unwrap_or(0),
            function.most_shared(),
            DeviceCode::ARCHITECTURE,
            limits::ARCHITECTURE,
        ];
        self.write(to, bytemuck::cast_slice(&words.map(u64::from)))
    }

    pub(super) fn occupancy(&mut self, to: u64, stub: u64, threads: i32, shared: u64) -> Outcome {
        let (function, _) = self.function(stub)?;
        require(threads > 0, Status::InvalidValue)?;
        let shared_bytes = shared.try_into().unwrap_or(u32::MAX);
        let blocks =
            function.resident_blocks(&LaunchShape { shared_bytes, ..LaunchShape::linear(1, threads as u32) });
        self.store_int(to, blocks.into())
    }
}

impl Function {
    fn most_shared(&self) -> u32 {
        let usual = limits::MAX_STATIC_SHARED_BYTES.saturating_sub(self.kernel.resources.static_shared_bytes);
        self.allowed_shared.unwrap_or(usual)
    }

    /// The blocks that one multiprocessor holds.
    fn resident_blocks(&self, shape: &LaunchShape) -> u32 {
        let fits = shape.threads_per_block() <= limits::MAX_BLOCK_THREADS.into()
            && shape.shared_bytes <= self.most_shared();
        if fits { Occupancy::of(&self.kernel.resources, shape, &Limits::H100).blocks } else { 0 }
    }

    fn check(&self, shape: &LaunchShape, is_cooperative: bool) -> Outcome {
        let name = &self.kernel.name;
        if let Err(error) = check_launch(&self.kernel, shape, &Limits::H100) {
            let ample = Limits { registers_per_block: u32::MAX, ..Limits::H100 };
            let lacks_registers = check_launch(&self.kernel, shape, &ample).is_ok();
            let status = if lacks_registers { Status::LaunchOutOfResources } else { Status::InvalidValue };
            let reason =
                error.to_string().replace("n.div_ceil(threads_per_block)", "(n + threads - 1) / threads");
            return Err(status.because(reason));
        }
        if shape.shared_bytes > self.most_shared() {
            return Err(Status::InvalidValue.because(format!(
                "`{name}` asks for {} bytes of dynamic shared memory and may have {}; allow it more with \
                 cudaFuncSetAttribute and cudaFuncAttributeMaxDynamicSharedMemorySize",
                shape.shared_bytes,
                self.most_shared()
            )));
        }
        let resident = u64::from(self.resident_blocks(shape) * limits::MULTIPROCESSORS);
        if is_cooperative && shape.blocks() > resident {
            let reason =
                format!("`{name}` has {} blocks, and the card holds only {resident} at once", shape.blocks());
            return Err(Status::CooperativeLaunchTooLarge.because(reason));
        }
        Ok(())
    }
}
