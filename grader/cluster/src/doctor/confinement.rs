//! The layers of confinement that a class would be graded under.

use parlab_base::{layer, private};
use parlab_sandbox::Confinement;

use super::check::{Check, Status};
use super::diagnosis::Diagnosis;

const NAME: &str = "confinement";

/// Also returns the confinement, however weak, if there is any.
pub fn check() -> (Check, Option<Confinement>) {
    let weak = |text: String| Check::problem(NAME, Status::Warning, Diagnosis::WeakConfinement, text);
    // An empty folder stands in for the cache, whose mode would otherwise be changed.
    let Ok(cache) = private::temporary_folder() else {
        let text = "no temporary folder can be made; set TMPDIR to one that you can write";
        return (Check::problem(NAME, Status::Fault, Diagnosis::NoTemporaryFolder, text), None);
    };
    let confinement = match Confinement::new(cache.path()) {
        Ok(confinement) => confinement,
        Err(error) => return (weak(error.message), None),
    };
    let layers = layer::describe(confinement.layers());
    let check = match confinement.check_protects(&[]) {
        Ok(()) => Check::ok(NAME, layers),
        Err(refusal) => weak(format!("{layers} A class is refused: {refusal}")),
    };
    (check, Some(confinement))
}
