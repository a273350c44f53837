//! `parlab handout`.

use std::path::{Path, PathBuf};

use clap::Args;
use parlab_base::error::{Error, Exit, OrMachine, Result};
use parlab_base::{files, format, terminal};
use parlab_compile::rust::workspace;
use parlab_engine::Context;
use parlab_lab::custom::answers::ANSWERS_FILE;
use parlab_lab::{BASELINE, Folder, Lab, STUB, layout, manifest};

use super::options::{self, MachineOptions};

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
    /// Add your own lab's sequential baseline, so that students can time and plot their speedup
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
        labs.iter().try_for_each(check_stub)?;
        let context = MachineOptions { offline: self.offline, ..MachineOptions::default() }.context()?;
        let fill = |root: &Path| {
            workspace::create(root, &labs)?;
            let mut own = labs.iter().filter(|lab| is_own(lab));
            own.try_for_each(|lab| {
                self.add_lab(&context, lab, &root.join(layout::HANDED_OUT_LABS).join(&lab.name))
            })
        };
        if self.out.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("zip")) {
            files::check_writable(&self.out)?;
            let draft = tempfile::tempdir().or_machine("make a temporary folder")?;
            fill(draft.path())?;
            let top = self.out.file_stem().unwrap_or_default().to_string_lossy();
            let mut entries = Vec::new();
            collect(draft.path(), &top, &mut entries).or_machine("read the handout back")?;
            entries.sort();
            if !files::write_new(&self.out, files::zip(entries)?)? {
                return Err(Error::in_file(&self.out, "this exists already; name a new file"));
            }
        } else {
            files::write_new_folder(&self.out, fill)?;
        }
        terminal::clear_progress();
        self.tell(&labs).map(|()| Exit::Passed)
    }

    /// Copies what the students' parlab needs, by name: whatever else lies in the lab's folder stays behind.
    fn add_lab(&self, context: &Context, lab: &Lab, to: &Path) -> Result<()> {
        let data = lab.manifest.cases.iter().filter_map(|case| Some(case.file.as_ref()?.get_ref().clone()));
        let baseline = if self.with_baseline { lab.folder.files(BASELINE) } else { Vec::new() };
        let paths = [manifest::FILE, "README.md"].map(str::to_owned).into_iter().chain(data);
        let paths = paths.chain(lab.folder.files(STUB).into_iter().map(|file| format!("{STUB}/{file}")));
        for path in paths.chain(baseline.into_iter().map(|file| format!("{BASELINE}/{file}"))) {
            if lab.folder.has(&path) {
                files::write(&to.join(&path), lab.folder.data(&path)?)?;
            }
        }
        if let Some(answers) = parlab_engine::handout::stored_answers(context, lab)? {
            files::write(&to.join(ANSWERS_FILE), answers)?;
        }
        Ok(())
    }

    fn tell(&self, labs: &[Lab]) -> Result<()> {
        let names = |wanted: &dyn Fn(&Lab) -> bool| -> Vec<&str> {
            labs.iter().filter(|lab| wanted(lab)).map(|lab| lab.name.as_str()).collect()
        };
        if self.json {
            let out = self.out.to_string_lossy();
            let labs = names(&|_| true);
            return terminal::print_json(&serde_json::json!({ "format": 1, "handout": out, "labs": labs }));
        }
        terminal::say(&format!(
            "Wrote {}, with {}. Students run `parlab check` inside it.",
            format::shell_word(&self.out),
            format::listed(&names(&|_| true))
        ));
        let public = names(&|lab| !is_own(lab));
        let sealed = names(&|lab| is_own(lab) && lab.manifest.problem.is_some());
        if !public.is_empty() {
            terminal::say(&format!(
                "The solutions of {} are public, as part of parlab. `parlab lab new` makes a lab whose are not.",
                format::listed(&public)
            ));
        }
        if !sealed.is_empty() {
            let what = match self.with_baseline {
                true => "the baseline, which is a right cpu.rs on one thread",
                false => {
                    "the answers to the cases and no baseline, so students can check but not time; --with-baseline changes that"
                }
            };
            terminal::say(&format!("For {} it holds {what}.", format::listed(&sealed)));
        }
        Ok(())
    }
}

fn is_own(lab: &Lab) -> bool {
    matches!(lab.folder, Folder::Disk(_))
}

/// An author who solved the lab in place would hand the solution out.
fn check_stub(lab: &Lab) -> Result<()> {
    let stub = lab.shipped(STUB)?;
    let place = Path::new(&lab.argument).join(STUB);
    let solutions = [lab.group("solution")?, lab.group("variants")?, vec![lab.shipped(BASELINE)?]].concat();
    for track in lab.tracks() {
        if let Some(file) = stub.missing(lab, track).first() {
            return Err(Error::in_file(&place, format!("there is no {file}; `parlab lab stub` writes one")));
        }
        if let Some(solution) = solutions.iter().find(|solution| solution.same_code(&stub, lab, track)) {
            let cause =
                format!("its {track} track is the solution {}; take the answer out of it", solution.label());
            return Err(Error::in_file(&place, cause));
        }
    }
    Ok(())
}

fn collect(folder: &Path, name: &str, entries: &mut Vec<(String, Vec<u8>)>) -> std::io::Result<()> {
    for entry in std::fs::read_dir(folder)? {
        let path = entry?.path();
        let name = format!("{name}/{}", path.file_name().unwrap_or_default().to_string_lossy());
        if path.is_dir() {
            collect(&path, &name, entries)?
        } else {
            entries.push((name, std::fs::read(path)?))
        }
    }
    Ok(())
}
