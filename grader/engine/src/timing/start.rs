//! Opens and closes several solutions' devices side by side, while none of them is timed.

use std::sync::OnceLock;

use parlab_base::error::{OrMachine, Result};
use parlab_reference::Precision;
use parlab_runner::Call;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::timed_solution::TimedSolution;

/// Each holds a context on the card until it has been timed. Any further ones start with their first timed call.
const AT_ONCE: usize = 6;

/// A process ends with the thread that started it, so these threads never end.
fn threads() -> Result<&'static ThreadPool> {
    static POOL: OnceLock<ThreadPool> = OnceLock::new();
    if let Some(pool) = POOL.get() {
        return Ok(pool);
    }
    let pool = ThreadPoolBuilder::new().num_threads(AT_ONCE).build().or_machine("start threads")?;
    Ok(POOL.get_or_init(|| pool))
}

/// Calls each that has a device on the lab's first case, in the precisions that `needs` gives for its name, which compiles
/// its kernels. One that fails is left for its timed calls to tell of.
pub(super) fn together(
    solutions: &mut [TimedSolution],
    needs: impl Fn(&str) -> Vec<Option<Precision>>,
) -> Result<()> {
    let mut jobs = Vec::new();
    for timed in solutions.iter_mut().filter(|timed| timed.solution.device_name().is_some()).take(AT_ONCE) {
        let lab = timed.solution.lab;
        let first_case = |precision| lab.inputs(&lab.manifest.cases[0], precision, 0, 0);
        let inputs: Vec<_> = needs(&timed.name).into_iter().map(first_case).collect::<Result<_>>()?;
        jobs.push((&mut timed.solution, inputs));
    }
    threads()?.in_place_scope(|scope| {
        for (solution, inputs) in jobs {
            scope.spawn(move |_| {
                let call = Call::within(solution.case_limit());
                inputs.iter().for_each(|inputs| drop(solution.outputs(inputs, &call)));
            });
        }
    });
    Ok(())
}

/// Ends their processes. Giving back a context and large arrays takes a tenth of a second or more.
pub(super) fn stop<'a: 'b, 'b>(solutions: impl Iterator<Item = &'b mut TimedSolution<'a>>) -> Result<()> {
    threads()?.in_place_scope(|scope| solutions.for_each(|timed| scope.spawn(|_| timed.solution.stop())));
    Ok(())
}
