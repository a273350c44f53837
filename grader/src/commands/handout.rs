//! `parlab handout`.

use std::path::PathBuf;

use clap::Args;
use parlab_base::error::{Exit, Result};
use parlab_base::terminal::{self, Text};
use parlab_base::{format, os};
use parlab_class::similarity::Fingerprints;
use parlab_compile::Compilers;
use parlab_engine::handout;
use parlab_lab::{BASELINE, Folder, Lab, Language, Submission, Track};

use super::build::PORTABLE_CPU;
use super::options::{self, MachineOptions};
use crate::embedded::{CATALOG, KIT, TEMPLATES};

/// A solution of which this much is in parlab itself can be had from there with a few edits.
const PUBLIC_SHARE: f64 = 0.8;
const NAMED_SOLUTIONS: usize = 3;

/// Write the students' folder, with no solution and no secret in it
#[derive(Debug, Args)]
#[command(
    after_help = "Examples:\n  parlab handout sobel nbody --out week3\n  parlab handout ./matmul --out matmul.zip"
)]
pub struct Handout {
    /// Built-in names or paths of labs' folders [default: every built-in lab]
    #[arg(value_name = "LAB")]
    labs: Vec<String>,
    /// The folder to make, or a file that ends in .zip
    #[arg(short, long, value_name = "DIR|FILE.zip", default_value = "handout")]
    out: PathBuf,
    /// The language of the stubs [default: each lab's own]
    #[arg(long, value_enum)]
    lang: Option<Language>,
    /// Add the source of your own lab's sequential baseline, which students otherwise get only as a program
    #[arg(long)]
    with_baseline: bool,
    /// Fetch nothing from the network
    #[arg(long, env = "PARLAB_OFFLINE", value_parser = clap::builder::FalseyValueParser::new())]
    offline: bool,
    /// Print one JSON document instead of text
    #[arg(long)]
    json: bool,
}

impl Handout {
    pub fn run(self) -> Result<Exit> {
        let labs = options::open_labs(None, &self.labs)?;
        labs.iter().try_for_each(handout::check_stub)?;
        let context = MachineOptions { offline: self.offline, ..MachineOptions::default() }.context()?;
        let portable = Compilers::new(&context.cache, KIT.embedded, self.offline, PORTABLE_CPU);
        handout::write(&context, &portable, &labs, self.lang, self.with_baseline, &self.out)?;
        terminal::clear_progress();
        self.tell(&labs).map(|()| Exit::Passed)
    }

    fn tell(&self, labs: &[Lab]) -> Result<()> {
        let names = |wanted: &dyn Fn(&Lab) -> bool| -> Vec<&str> {
            labs.iter().filter(|lab| wanted(lab)).map(|lab| lab.name.as_str()).collect()
        };
        let warnings = warnings(labs, self.with_baseline)?;
        if self.json {
            warnings.iter().for_each(|warning| terminal::note(warning));
            let out = self.out.to_string_lossy();
            let labs = names(&|_| true);
            return terminal::print_json(&serde_json::json!({ "format": 1, "handout": out, "labs": labs }));
        }
        terminal::say(&format!(
            "Wrote {}, with {}. Students run `parlab check` inside it.",
            format::shell_word(&self.out),
            format::listed(&names(&|_| true))
        ));
        let sealed = names(&|lab| handout::is_own(lab) && lab.manifest.problem.is_some());
        if !sealed.is_empty() {
            let what = match self.with_baseline {
                true => "the baseline, which is a right solution on one thread",
                false => {
                    "the answers to the cases, and the baseline as a program, so students can check and time their work without its source"
                }
            };
            terminal::say(&format!("For {} it holds {what}.", format::listed(&sealed)));
        }
        warnings.iter().for_each(|warning| Text::default().line(terminal::WARN, warning).print());
        Ok(())
    }
}

/// Sentences on the files that stay behind, and on solutions that students can find elsewhere.
fn warnings(labs: &[Lab], with_baseline: bool) -> Result<Vec<String>> {
    let (own, built_in): (Vec<_>, Vec<_>) = labs.iter().partition(|lab| handout::is_own(lab));
    let mut warnings = Vec::new();
    if !built_in.is_empty() {
        let names: Vec<_> = built_in.iter().map(|lab| &lab.name).collect();
        warnings.push(format!(
            "The solutions of {} are public, as part of parlab. To set a problem of your own, start with `parlab lab new`.",
            format::listed(&names)
        ));
    }
    let public = if own.is_empty() { Vec::new() } else { public_code()? };
    for lab in own {
        if handout::keeps_code_back(lab, with_baseline) {
            warnings.extend(about_programs(lab)?);
        }
        let left_out = handout::left_out(lab);
        if !left_out.is_empty() {
            warnings.push(format!(
                "Left out of {}, whose lab.toml does not list them: {}.",
                lab.name,
                left_out.join(", ")
            ));
        }
        for track in lab.tracks() {
            let mut known = public_solutions(lab, track, &public)?;
            if known.len() > NAMED_SOLUTIONS + 1 {
                let more = known.split_off(NAMED_SOLUTIONS).len();
                known.push(format!("{more} more"));
            }
            if !known.is_empty() {
                warnings.push(format!(
                    "Solutions of {}'s {track} track are public: parlab's own source has all or nearly all of {}.",
                    lab.name,
                    format::listed(&known)
                ));
            }
        }
    }
    Ok(warnings)
}

/// Sentences on the students whose machines cannot run the lab's programs.
fn about_programs(lab: &Lab) -> Result<Vec<String>> {
    let (current, stale) = handout::other_platforms(lab)?;
    let mut warnings = Vec::from_iter(stale.iter().map(|path| {
        format!("Left out of {}, since the lab has changed: {path}. Run `parlab lab build` on that kind of machine again.", lab.name)
    }));
    let has_checker = lab
        .problem
        .custom()
        .and_then(|custom| custom.spec.checker.as_ref())
        .is_some_and(|checker| !checker.public);
    if current.is_empty() {
        let (loss, other_way) = match has_checker {
            true => (
                "cannot time their work, and can check only answers that equal the baseline's",
                ", or make the checker public",
            ),
            false => ("can check their work but not time it", ""),
        };
        warnings.push(format!(
            "The programs of {} are for {} alone. On other machines, students {loss}. Run `parlab lab build` on one of those first{other_way}.",
            lab.name,
            os::platform()
        ));
    }
    Ok(warnings)
}

fn right_solutions(lab: &Lab) -> Result<Vec<Submission>> {
    Ok([vec![lab.shipped(BASELINE)?], lab.group("solution")?, lab.group("variants")?].concat())
}

/// The code of each built-in lab, and of each lab that `lab new` starts from.
fn public_code() -> Result<Vec<Fingerprints>> {
    let mut sources: Vec<Vec<String>> = Vec::new();
    for name in CATALOG.names() {
        let solutions = right_solutions(&CATALOG.open(&name)?)?;
        sources.push(solutions.into_iter().flat_map(|solution| solution.files.into_values()).collect());
    }
    for template in TEMPLATES.dirs().map(Folder::Embedded) {
        let paths = [template.tree(BASELINE), template.tree("solution")].concat();
        sources.push(paths.iter().filter_map(|path| template.text(path).transpose()).collect::<Result<_>>()?);
    }
    Ok(sources.iter().map(|texts| Fingerprints::given(texts.iter().map(String::as_str))).collect())
}

/// The names of the solutions to `track` that are found in `public`.
fn public_solutions(lab: &Lab, track: Track, public: &[Fingerprints]) -> Result<Vec<String>> {
    let stubs =
        Language::CHOICES.map(|language| lab.stub(language)).into_iter().collect::<Result<Vec<_>>>()?;
    let given =
        Fingerprints::given(stubs.iter().flat_map(|stub| stub.sources(lab, track)).map(|(_, text)| text));
    let is_public = |solution: &&Submission| {
        let prints = Fingerprints::of(solution.sources(lab, track).map(|(_, text)| text), &given);
        public.iter().any(|known| prints.share_in(known) >= PUBLIC_SHARE)
    };
    Ok(right_solutions(lab)?.iter().filter(is_public).map(|solution| solution.label().to_owned()).collect())
}
