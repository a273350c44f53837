//! Looking at some blocks of a launch without running it. Memory stays as it was.

use std::sync::Arc;

use super::{Machine, ModuleId};
use crate::exec::{self, Sample};
use crate::listing::Listing;
use crate::memory::{BufferKind, Bytes, Global, address};
use crate::program::Watched;
use crate::recording::{Abridgement, Recording};
use crate::{Error, Launch, Options, Outcome, Sampling};

/// Records any block of one launch, in the optimised build.
pub struct Sampler<'a> {
    build: &'a super::Build,
    global: &'a Global,
    watched: Arc<Watched>,
    launch: Launch<'a>,
}

impl Machine {
    /// Allocates memory that holds zeros, and costs nothing until it is touched.
    pub fn alloc_zeroed(&mut self, bytes: u64, label: &str) -> Result<u64, Error> {
        self.global
            .add(bytes, label, BufferKind::Host, || Bytes::zeroed(bytes as usize))
            .map(address::of_buffer)
    }

    /// Fails as the launch itself would, if its shape or its arguments are wrong.
    pub fn sampler<'a>(&'a self, module: ModuleId, launch: &Launch<'a>) -> Result<Sampler<'a>, Error> {
        let module = self.modules.get(module.0 as usize).ok_or(Error::InvalidHandle("module"))?;
        let build = module.optimised.as_ref().unwrap_or(&module.main);
        let options = Options { checks: false, counters: true, ..Options::default() };
        let launch = Launch { options, ..*launch };
        build.setup(&launch, &self.global)?;
        Ok(Sampler { build, global: &self.global, watched: build.module.watched(launch.kernel)?, launch })
    }

    /// Gives every check to a sample of a launch's blocks, and then undoes their writes.
    pub fn check_sample(
        &mut self,
        module: ModuleId,
        launch: &Launch,
        sampling: Sampling,
    ) -> Result<Outcome, Error> {
        let module = self.modules.get(module.0 as usize).ok_or(Error::InvalidHandle("module"))?;
        let launch = Launch { options: Options::default(), ..*launch };
        let mut setup = module.main.setup(&launch, &self.global)?;
        setup.give_up_after = sampling.block_effort;
        self.global.remember_changes();
        let run =
            exec::run_sample(&setup, &mut self.global, sampling.allowance).and_then(|sample| match sample {
                Sample::Whole(run) | Sample::Part(run) => Ok(run),
                Sample::Small => {
                    self.global.undo_changes();
                    self.global.remember_changes();
                    exec::run(&setup, &mut self.global)
                }
            });
        self.global.undo_changes();
        Ok(run?.outcome)
    }
}

impl Sampler<'_> {
    /// The code that recordings refer to.
    pub fn listing(&self) -> &Listing {
        &self.watched.listing
    }

    /// The launch that it samples.
    pub fn launch(&self) -> &Launch<'_> {
        &self.launch
    }

    /// Runs the block with this number as if it were the first to run. One that waits for another block, calls
    /// `malloc` or meets a fault is recorded up to that point.
    pub fn record(&self, block: u64, abridgement: Abridgement) -> Result<Recording, Error> {
        let mut setup = self.build.setup(&self.launch, self.global)?;
        setup.give_up_after = Some(abridgement.effort);
        Ok(exec::record(&setup, self.global, &self.watched, block, abridgement)?.0)
    }

    /// The counters of a block in the middle of the grid, with only the first iterations of its long loops.
    pub fn count_middle_block(&self) -> Result<Outcome, Error> {
        let abridgement =
            Abridgement { iterations: 32, places: 1, ignores_early_exits: true, effort: 1_000_000 };
        let mut setup = self.build.setup(&self.launch, self.global)?;
        setup.give_up_after = Some(abridgement.effort);
        let [width, height, depth] = self.launch.grid.map(u64::from);
        let block = (depth / 2 * height + height / 2) * width + width / 2;
        Ok(exec::record(&setup, self.global, &self.watched, block, abridgement)?.1)
    }
}
