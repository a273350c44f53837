//! The programs of one lab of one's own.

use std::sync::Arc;

use parlab_base::error::Result;
use parlab_compile::Builder;
use parlab_compile::parts::{ORACLE, Part};
use parlab_lab::Lab;
use parlab_lab::custom::Custom;
use parlab_lab::layout::{CHECKER, GENERATOR};
use parlab_reference::BadInput;
use parlab_sandbox::Confinement;

use super::generator;
use super::program::{OwnProgram, OwnPrograms};

/// Those of a lab's programs that run here.
#[derive(Clone, Default)]
pub(super) struct Programs {
    pub oracle: Option<Arc<OwnProgram>>,
    pub generator: Option<Arc<OwnProgram>>,
    pub checker: Option<Arc<OwnProgram>>,
}

impl Programs {
    /// Builds them, and gives the lab its generator.
    pub fn prepare(
        lab: &Lab,
        builder: &Builder,
        known: &OwnPrograms,
        confinement: Option<&Confinement>,
    ) -> Result<Self> {
        let mut programs = Self::default();
        for part in Part::all(lab)? {
            let path = part.build(builder)?;
            let program = known.get(path, &part, lab.manifest.limits, confinement);
            let program = Some(program).filter(|program| !part.is_prebuilt() || program.starts());
            match part.name {
                ORACLE => programs.oracle = program,
                GENERATOR => programs.generator = program,
                _ => programs.checker = program,
            }
        }
        if let Some((custom, program)) = lab.problem.custom().zip(programs.generator.clone()) {
            let (spec, limit) = (custom.spec.clone(), lab.manifest.limits.generator());
            custom.attach(Box::new(move |request| {
                let made = program.remembering(request, || generator::make(&program, &spec, request, limit));
                made.map_err(|error| BadInput::new(error.message))
            }));
        }
        Ok(programs)
    }

    #[cfg(test)]
    pub fn of_oracle(oracle: Arc<OwnProgram>) -> Self {
        Self { oracle: Some(oracle), ..Self::default() }
    }

    pub fn are_all_of(&self, custom: &Custom) -> bool {
        let has = |(part, _)| if part == CHECKER { self.checker.is_some() } else { self.generator.is_some() };
        self.oracle.is_some() && custom.parts().all(has)
    }
}
