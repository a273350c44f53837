//! What the author of a lab has beside distributions and one right answer. The labs are in `tests/labs`.

mod faults;
mod files;
mod handouts;
mod selftest;

use crate::support::Sandbox;

/// A sandbox that holds one of those labs, with the stub that parlab writes for it.
fn with_lab(name: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy(&format!("tests/labs/{name}"), name).run(&format!("lab stub {name}")).code(0);
    sandbox
}

/// The baseline of `bfs-parents` with its edges taken in the other order, which gives another right answer.
fn other_search(sandbox: &Sandbox) -> String {
    crate::support::edited(&sandbox.read("bfs-parents/baseline/cpu.rs"), ".iter()", ".iter().rev()")
}
