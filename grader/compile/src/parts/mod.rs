//! The programs that a lab of one's own brings beside its solutions: its oracle, its generator and its checker.
//!
//! Each is built and called as a cpu solution is. The author's function is wrapped in one that suits the harness.

mod c;
#[cfg(test)]
mod rng;
mod rust;

use std::collections::BTreeMap;
use std::fs;

use std::path::{Path, PathBuf};

use parlab_base::error::{Error, OrMachine, Result};
use parlab_base::hash;
use parlab_lab::custom::Custom;
use parlab_lab::custom::prebuilt::{self, Prebuilt};
use parlab_lab::layout::GENERATOR;
use parlab_lab::{BASELINE, Lab, Language, Origin, Submission, Track};
use parlab_reference::{Precision, Signature};

use crate::{Builder, Built, Compilers, Unit};

/// The baseline, built with `Real` as f64 whatever the lab's precisions.
pub const ORACLE: &str = "oracle";

pub struct Part<'a> {
    lab: &'a Lab,
    /// [`ORACLE`], the generator or the checker.
    pub name: &'static str,
    /// The author's file, from the top of the lab's folder.
    pub file: String,
    pub source: Submission,
    pub signature: Signature,
    /// The handout's programs, if it has kept the source back.
    prebuilt: Option<&'a Prebuilt>,
}

impl<'a> Part<'a> {
    /// Those of `lab` that can be had here. A handout for another kind of machine has fewer.
    pub fn all(lab: &'a Lab) -> Result<Vec<Self>> {
        let Some(custom) = lab.problem.custom() else { return Ok(Vec::new()) };
        let mut all = Vec::new();
        if lab.has_baseline() {
            let source = lab.shipped(BASELINE)?;
            all.push(Self {
                lab,
                name: ORACLE,
                file: format!("{BASELINE}/{}", source.language(Track::Cpu).main_file(Track::Cpu)),
                signature: Signature { precisions: vec![Precision::F64], ..lab.problem.signature() },
                prebuilt: lab.prebuilt_for(&source),
                source,
            });
        }
        for (name, _) in custom.parts() {
            all.extend(Self::wrapped(lab, custom, name)?);
        }
        Ok(all)
    }

    fn wrapped(lab: &'a Lab, custom: &'a Custom, name: &'static str) -> Result<Option<Self>> {
        let spec = &custom.spec;
        let signature = if name == GENERATOR { spec.generator_signature() } else { spec.checker_signature() };
        let (file, files, prebuilt) = match (custom.file_of(name), &custom.prebuilt) {
            (Some(file), _) => {
                let language = language_of(&file);
                let mut files = match language {
                    Language::Rust => rust::wrapper(spec, name, &numbered(&signature)),
                    _ => c::wrapper(spec, name, &numbered(&signature), language),
                };
                files.insert(file.clone(), lab.folder.text(&file)?.unwrap_or_default());
                (file, files, None)
            }
            (None, Some(programs)) => {
                let stand_in =
                    (Language::Rust.main_file(Track::Cpu), format!("{name} {}", programs.index.sources));
                (format!("its {name}"), [stand_in].into(), Some(programs))
            }
            (None, None) if custom.answers.is_some() => return Ok(None),
            (None, None) => {
                let cause = format!(
                    "there is no {name}.rs, {name}.c or {name}.cpp; `parlab lab stub` writes the start of one"
                );
                return Err(Error::in_file(Path::new(&lab.argument), cause));
            }
        };
        let source = Submission { origin: Origin::Shipped(name.to_owned()), files };
        Ok(Some(Self { lab, name, file, source, signature, prebuilt }))
    }

    pub fn is_prebuilt(&self) -> bool {
        self.prebuilt.is_some()
    }

    pub fn unit(&self) -> Unit<'_> {
        let mut unit = Unit::new(self.lab, &self.source, Track::Cpu);
        if self.name != ORACLE {
            let main = unit.language.main_file(Track::Cpu);
            unit.files =
                self.source.files.iter().map(|(name, text)| (name.as_str(), text.as_str())).collect();
            unit.files.sort_by_key(|(name, _)| *name != main);
        }
        Unit {
            signature: self.signature.clone(),
            prebuilt: self.prebuilt.map(|programs| (programs, self.name)),
            ..unit
        }
    }

    /// A part that does not build is the fault of the lab.
    pub fn build(&self, builder: &Builder) -> Result<PathBuf> {
        self.program(builder.build(&self.unit())?)
    }

    fn program(&self, built: Built) -> Result<PathBuf> {
        let errors = match built {
            Built::Program { path, .. } => return Ok(path),
            Built::Errors(errors) => {
                Vec::from_iter(errors.into_iter().map(|error| error.rendered)).join("\n")
            }
        };
        let why = match self.name {
            ORACLE => "this is the oracle too, so it must build with `Real` as f64".to_owned(),
            name => {
                let spec = self.lab.problem.custom().map(|custom| &custom.spec);
                let declaration = spec.map(|spec| match language_of(&self.file) {
                    Language::Rust => rust::declaration(spec, name),
                    _ => c::declaration(spec, name),
                });
                format!("this does not build. It must define `{}`", declaration.unwrap_or_default())
            }
        };
        Err(Error::in_file(
            &Path::new(&self.lab.argument).join(&self.file),
            format!("{why}\n{errors}").trim_end(),
        ))
    }
}

fn language_of(file: &str) -> Language {
    let has_ending = |language: &Language| {
        Path::new(&language.main_file(Track::Cpu)).extension() == Path::new(file).extension()
    };
    Language::CHOICES.into_iter().find(has_ending).unwrap_or_default()
}

/// The same function, with parameters called `p0`, `p1` and so on.
fn numbered(signature: &Signature) -> Signature {
    let mut numbered = signature.clone();
    numbered.parameters.iter_mut().enumerate().for_each(|(at, parameter)| parameter.name = format!("p{at}"));
    numbered
}

/// The start of each part that `lab.toml` declares and the folder lacks, and for C the header that editors need.
pub(crate) fn beginnings(lab: &Lab) -> Vec<(String, String)> {
    let Some(custom) = lab.problem.custom() else { return Vec::new() };
    let usual = lab.language_at(BASELINE, Track::Cpu).unwrap_or_default().main_file(Track::Cpu);
    let files_of = |(name, _): (&str, bool)| {
        let file = custom.file_of(name).unwrap_or_else(|| usual.replacen(Track::Cpu.name(), name, 1));
        match language_of(&file) {
            Language::Rust => vec![(file, rust::beginning(&custom.spec, name))],
            _ => vec![
                (file, c::beginning(&custom.spec, name)),
                (format!("{name}.h"), c::header(&custom.spec, name)),
            ],
        }
    };
    custom.parts().flat_map(files_of).collect()
}

/// Changes with anything that the programs of a handout are built from.
pub fn sources_key(lab: &Lab) -> Result<String> {
    let parts = Part::all(lab)?;
    let files = parts.iter().flat_map(|part| part.source.files.values().cloned());
    let signature = format!("{:?}", lab.problem.signature());
    Ok(hash::key(&Vec::from_iter(files.chain([signature]).collect::<Vec<_>>().iter().map(String::as_str))))
}

/// The file that lets a handout run the baseline and the parts of `lab` on machines like this one.
pub fn prebuild(compilers: &Compilers, lab: &Lab) -> Result<Vec<u8>> {
    let (parts, baseline) = (Part::all(lab)?, lab.shipped(BASELINE)?);
    let mut programs = BTreeMap::new();
    for part in &parts {
        let mut units = vec![(part.name, part.unit())];
        if part.name == ORACLE {
            units.extend(
                Unit::new(lab, &baseline, Track::Cpu).parts().into_iter().map(|unit| (BASELINE, unit)),
            );
        }
        for (name, unit) in units {
            let program =
                fs::read(part.program(compilers.build(&unit)?)?).or_machine("read a built program")?;
            programs.insert(prebuilt::entry(name, unit.precisions()), program);
        }
    }
    let extensions = compilers.rustc.dependencies()?.extensions(&compilers.rustc.target_cpu)?;
    Prebuilt::write(
        sources_key(lab)?,
        extensions,
        baseline.language(Track::Cpu).main_file(Track::Cpu),
        programs,
    )
}

#[cfg(test)]
mod tests {
    use super::rng::Rng;

    #[test]
    fn a_generator_draws_as_the_kit_does() {
        let (mut own, mut kits) = (Rng(7), parlab_reference::Rng::new(7));
        assert_eq!(
            (own.bits(), own.below(1000), own.between(-1.0, 3.0)),
            (kits.bits(), kits.below(1000), kits.between(-1.0, 3.0))
        );
    }
}
