//! The compilers of this machine, and the one place where a language is matched with its module.

use std::path::Path;

use parlab_base::error::Result;
use parlab_lab::{Language, Technique};
use parlab_report::{Build, Diagnosis};
use parlab_sandbox::Confinement;

use crate::c;
use crate::rust::{self, rustc::Rustc};
use crate::unit::{Built, Embedded, Hazards, Unit};

#[derive(Debug)]
pub struct Compilers {
    /// It builds the harness of every language.
    pub rustc: Rustc,
    c: c::Compilers,
}

impl Compilers {
    pub fn new(cache: &Path, embedded: Embedded, offline: bool, target_cpu: &str) -> Self {
        Self { rustc: Rustc::new(cache, embedded, offline, target_cpu), c: c::Compilers::default() }
    }

    /// Confines every build from now on.
    pub fn confine(&mut self, confinement: Confinement) {
        self.rustc.confine(confinement.clone());
        self.c = c::Compilers::confined(confinement);
    }

    /// `unit` must be one of [`Unit::parts`].
    pub fn build(&self, unit: &Unit) -> Result<Built> {
        if let Some((programs, name)) = unit.prebuilt {
            return crate::prebuilt::unpack(&self.rustc.cache, programs, name, unit);
        }
        match unit.language {
            Language::Rust => self.rustc.build(unit),
            Language::C | Language::Cpp | Language::Cuda => self.c.build(&self.rustc, unit),
        }
    }
}

impl Unit<'_> {
    /// What it is built as: one program, or in a language without modules one for each precision. Its checks then
    /// take only the widest, in which a wrong `sizeof` shows.
    pub fn parts(&self) -> Vec<Self> {
        let precisions = &self.signature.precisions;
        if !self.language.is_like_c() || !self.signature.has_real() {
            return vec![self.built_as(self.build)];
        }
        let skipped =
            if matches!(self.build, Build::Checked | Build::Races) { precisions.len() - 1 } else { 0 };
        let part = |&precision| {
            let mut part = self.built_as(self.build);
            part.signature.precisions = vec![precision];
            part
        };
        precisions[skipped..].iter().map(part).collect()
    }

    /// The builds that make up for what the language's compiler does not check.
    pub fn sanitizers(&self) -> &'static [Build] {
        if self.language.is_like_c() { c::sanitizers(self) } else { &[] }
    }

    pub fn hazards(&self) -> Hazards {
        if self.language.is_like_c() { c::hazards(self) } else { rust::hazards::find(&self.files) }
    }

    /// Changes with any file that the compiler is given.
    pub(crate) fn source_key(&self) -> String {
        if self.language.is_like_c() { c::source_key(self) } else { rust::glue::source_key(self) }
    }

    /// The build whose symbols show which library functions it calls.
    pub fn with_symbols(&self) -> Self {
        let build = if self.language.is_like_c() { Build::Unoptimised } else { Build::Checked };
        self.built_as(build).parts().swap_remove(0)
    }

    /// The name of a function that `technique` forbids in `program`, which is built from [`Unit::with_symbols`].
    pub fn forbidden_call(&self, program: &[u8], technique: Technique) -> Option<String> {
        if self.language.is_like_c() {
            c::forbidden(program, technique)
        } else {
            rust::linked::forbidden(program, technique)
        }
    }

    /// What a sanitizer in `program` has found, by the `last_words` of its process.
    pub fn finding(&self, program: &Path, last_words: &str) -> Option<(parlab_cuda::Finding, Diagnosis)> {
        c::finding(self, program, last_words)
    }
}
