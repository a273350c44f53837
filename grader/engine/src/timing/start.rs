//! Opens several solutions' devices and compiles their kernels side by side, before any of them is timed.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use parlab_base::error::{OrMachine, Result};
use parlab_reference::Precision;
use parlab_runner::Call;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::timed_solution::TimedSolution;

/// Each holds a context on the card until it has been timed.
pub(super) const AT_ONCE: usize = 3;

/// A process ends with the thread that started it, so these threads never end.
fn threads() -> Result<&'static ThreadPool> {
    static POOL: OnceLock<ThreadPool> = OnceLock::new();
    if let Some(pool) = POOL.get() {
        return Ok(pool);
    }
    let pool = ThreadPoolBuilder::new().num_threads(AT_ONCE + 1).build().or_machine("start threads")?;
    Ok(POOL.get_or_init(|| pool))
}

/// Calls each that has a device on the lab's first case. One that fails is left for its timed calls to tell of.
pub(super) fn together<'a: 'b, 'b>(
    solutions: impl Iterator<Item = &'b mut TimedSolution<'a>>,
    precisions: impl IntoIterator<Item = Option<Precision>>,
) -> Result<()> {
    let on_devices: Vec<_> =
        solutions.map(|timed| &mut timed.solution).filter(|one| one.device_name().is_some()).collect();
    let Some(lab) = on_devices.first().map(|solution| solution.lab) else { return Ok(()) };
    let first_case = |precision| lab.inputs(&lab.manifest.cases[0], precision, 0, 0);
    let inputs: Vec<_> =
        BTreeSet::from_iter(precisions).into_iter().map(first_case).collect::<Result<_>>()?;
    threads()?.in_place_scope(|scope| {
        for solution in on_devices {
            scope.spawn(|_| {
                let call = Call::within(solution.case_limit());
                inputs.iter().for_each(|inputs| drop(solution.outputs(inputs, &call)));
            });
        }
    });
    Ok(())
}
