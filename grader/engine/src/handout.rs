//! Writes the students' folder. It holds no solution and no secret, and built programs and stored answers stand in for a
//! lab's own code.

use std::path::Path;

use parlab_base::error::{Error, OrMachine, Result};
use parlab_base::{files, parallel, private, terminal};
use parlab_compile::{Compilers, parts, student_folder};
use parlab_lab::custom::answers::{self, ANSWERS_FILE, Answers, STORED_SEED};
use parlab_lab::custom::prebuilt::{self, Prebuilt};
use parlab_lab::{BASELINE, Folder, Lab, Language, STUB, Track, layout, manifest};
use parlab_reference::Values;
use std::sync::Mutex;

use crate::cases::Selection;
use crate::context::Context;
use crate::judge::diagnose::twins::Twin;
use crate::selftest;

/// A handout stores what its mistakes give only for outputs up to this size.
const STORED_MISTAKE_BYTES: usize = 128 << 10;

/// `out` is a new folder, or a new file that ends in .zip. `portable` builds for the students' processors.
pub fn write(
    context: &Context,
    portable: &Compilers,
    labs: &[Lab],
    language: Option<Language>,
    with_baseline: bool,
    out: &Path,
) -> Result<()> {
    let fill = |root: &Path| {
        student_folder::create(root, labs, language)?;
        labs.iter().filter(|lab| is_own(lab)).try_for_each(|lab| {
            add_lab(
                context,
                portable,
                lab,
                with_baseline,
                &root.join(layout::HANDED_OUT_LABS).join(&lab.name),
            )
        })
    };
    if !out.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("zip")) {
        return files::write_new_folder(out, fill);
    }
    files::check_writable(out)?;
    let draft = private::temporary_folder().or_machine("make a temporary folder")?;
    fill(draft.path())?;
    let top = out.file_stem().unwrap_or_default().to_string_lossy();
    let mut entries = Vec::new();
    collect(draft.path(), &top, &mut entries).or_machine("read the handout back")?;
    entries.sort();
    if files::write_new(out, files::zip(entries)?)? {
        Ok(())
    } else {
        Err(Error::in_file(out, "this exists already; name a new file"))
    }
}

/// Whether the lab is an instructor's own, which the students' parlab does not hold.
pub fn is_own(lab: &Lab) -> bool {
    matches!(lab.folder, Folder::Disk(_))
}

/// An author who solved the lab in place would hand the solution out.
pub fn check_stub(lab: &Lab) -> Result<()> {
    let stub = lab.shipped(STUB)?;
    let place = Path::new(&lab.argument).join(STUB);
    let solutions = [lab.group("solution")?, lab.group("variants")?, vec![lab.shipped(BASELINE)?]].concat();
    for track in lab.tracks() {
        if let Some(file) = stub.missing(lab, track).first() {
            return Err(Error::in_file(&place, format!("there is no {file}; `parlab lab stub` writes one")));
        }
        if let Some(solution) = solutions
            .iter()
            .find(|solution| solution.has(lab, track) && lab.is_stub(solution, track).unwrap_or(false))
        {
            let cause =
                format!("its {track} track is the solution {}; take the answer out of it", solution.label());
            return Err(Error::in_file(&place, cause));
        }
    }
    Ok(())
}

/// The paths in the lab's folder that the students' parlab needs. Whatever else lies there stays behind.
fn handed_out(lab: &Lab, with_baseline: bool) -> Vec<String> {
    let custom = lab.problem.custom();
    let public = custom.into_iter().flat_map(|custom| {
        custom.parts().filter(|&(_, is_public)| is_public).filter_map(|(part, _)| custom.file_of(part))
    });
    let data = lab.data_files().into_iter().chain(public);
    let stub = student_folder::stub_files(lab).into_iter().map(|file| format!("{STUB}/{file}"));
    let (track, language) =
        (lab.baseline_track(), lab.language_at(BASELINE, lab.baseline_track()).unwrap_or_default());
    let sources = |baseline: parlab_lab::Submission| {
        Vec::from_iter(baseline.sources(lab, track).map(|(name, _)| name.to_owned()))
    };
    let helpers = lab.shipped(BASELINE).into_iter().flat_map(sources);
    let baseline = lab.files(track, language).into_iter().chain([language.main_file(track)]).chain(helpers);
    let baseline = baseline.filter(|_| with_baseline).map(|file| format!("{BASELINE}/{file}"));
    let paths =
        [manifest::FILE, "README.md"].map(str::to_owned).into_iter().chain(data).chain(stub).chain(baseline);
    paths.filter(|path| lab.folder.has(path)).collect()
}

/// The files in the lab's `stub/` that students do not get, though the author may expect them to.
pub fn left_out(lab: &Lab) -> Vec<String> {
    let taken = handed_out(lab, false);
    lab.folder.tree(STUB).into_iter().filter(|path| !taken.contains(path)).collect()
}

fn add_lab(context: &Context, portable: &Compilers, lab: &Lab, with_baseline: bool, to: &Path) -> Result<()> {
    for path in handed_out(lab, with_baseline) {
        files::write(&to.join(&path), lab.folder.data(&path)?)?;
    }
    if let Some(answers) = stored_answers(context, lab)? {
        files::write(&to.join(ANSWERS_FILE), answers)?;
    }
    if keeps_code_back(lab, with_baseline) {
        for path in other_platforms(lab)?.0 {
            files::write(&to.join(&path), lab.folder.data(&path)?)?;
        }
        terminal::stage(&format!("{}: building the programs that stand in for its code", lab.name));
        files::write(&to.join(prebuilt::path()), parts::prebuild(portable, lab)?)?;
    }
    Ok(())
}

/// Whether students get programs in place of some of the lab's own code.
pub fn keeps_code_back(lab: &Lab, with_baseline: bool) -> bool {
    is_own(lab)
        && lab
            .problem
            .custom()
            .is_some_and(|custom| !with_baseline || custom.parts().any(|(_, is_public)| !is_public))
}

/// The files in which `parlab lab build` has left programs for other kinds of machine: those that are of the lab as it
/// is now, and those that are not.
pub fn other_platforms(lab: &Lab) -> Result<(Vec<String>, Vec<String>)> {
    let (mut current, mut stale) = (Vec::new(), Vec::new());
    let key = parts::sources_key(lab)?;
    for path in lab
        .folder
        .tree(prebuilt::FOLDER)
        .into_iter()
        .filter(|path| path.ends_with(".zip") && *path != prebuilt::path())
    {
        let is_current =
            Prebuilt::read(&lab.folder, &path).is_ok_and(|programs| programs.index.sources == key);
        if is_current { &mut current } else { &mut stale }.push(path);
    }
    Ok((current, stale))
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

/// The oracle's answers to the cases, and each teaching mistake's, as a file. A built-in kind of lab needs none.
fn stored_answers(context: &Context, lab: &Lab) -> Result<Option<Vec<u8>>> {
    let Some(custom) = lab.problem.custom() else { return Ok(None) };
    terminal::stage(&format!("{}: working out the answers to its cases", lab.name));
    let oracle = context.oracle(lab)?;
    let mut twins = Vec::new();
    for twin in Twin::all(context, lab, lab.tracks().last().unwrap_or(Track::Cpu))? {
        match twin? {
            Ok(twin) => twins.push(twin),
            Err(lacking) if !lacking.verdict.is_judged() => terminal::note(&format!(
                "A mistake's diagnosis is left out: {}.",
                lacking.message.trim_end_matches('.')
            )),
            Err(failure) => return Err(failure.into_error(&format!("a mistake of {}", lab.name))),
        }
    }
    let stored = Mutex::new(Answers::default());
    let generator = |request: &Values| {
        custom.made(request).inspect(|made| parallel::lock(&stored).add_made(&custom.spec, request, made))
    };
    for round in Selection::default().rounds(lab)? {
        let inputs =
            lab.inputs_made_by(Some(&generator), round.case, round.precision, STORED_SEED, round.number)?;
        let expected = oracle.expected(custom, &inputs)?;
        if let Some(fault) = selftest::unwritten(lab, custom, &inputs, &expected) {
            return Err(Error::usage(format!("{}: {fault}", lab.name)));
        }
        let mut stored = parallel::lock(&stored);
        stored.add(&custom.spec, answers::ORACLE, &inputs, &expected);
        for twin in twins
            .iter_mut()
            .filter(|twin| twin.suits(&inputs) && expected.size_bytes() <= STORED_MISTAKE_BYTES)
        {
            if let Some(outputs) = twin.outputs(&inputs, round.threads()) {
                stored.add(&custom.spec, &twin.name, &inputs, &outputs);
            }
        }
    }
    parallel::lock(&stored).write().map(Some)
}
