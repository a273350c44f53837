//! The files of each platform's package.

use std::collections::BTreeMap;
use std::fs;
use std::io::{Cursor, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use parlab_base::error::{Error, OrMachine, Result};
use parlab_base::files::{self, Readers};
use parlab_base::hash;
use parlab_lab::layout::GROUPS;
use parlab_lab::manifest;
use parlab_lab::{BASELINE, Folder, Lab, Language, STUB, Track};
use zip::write::SimpleFileOptions;

use super::config::{AutograderConfig, AutograderPlatform, CONFIG_FILE, SPARE_SECONDS};
use super::{host, results};
use crate::course_file::{self, Course};

macro_rules! template {
    ($name:literal) => {
        include_str!(concat!("../../templates/", $name))
    };
}

type PackageFiles = BTreeMap<String, Vec<u8>>;

/// All that a package is made of.
pub struct PackageInputs<'a> {
    pub config: &'a AutograderConfig,
    pub lab: &'a Lab,
    pub course: Option<(&'a Path, &'a Course)>,
    /// A parlab for the platform's Linux; without it, this one.
    pub binary: Option<&'a Path>,
    /// The Docker image that the instructor will build from the package.
    pub image: &'a str,
}

fn under(folder: &str, entries: PackageFiles) -> impl Iterator<Item = (String, Vec<u8>)> {
    entries.into_iter().map(move |(path, bytes)| (format!("{folder}/{path}"), bytes))
}

fn texts<const N: usize>(files: [(&str, &str); N]) -> PackageFiles {
    files.into_iter().map(|(path, text)| (path.to_owned(), text.into())).collect()
}

fn is_executable(path: &str) -> bool {
    path.ends_with(".sh") || ["parlab", "run_autograder"].contains(&path.rsplit('/').next().unwrap_or(path))
}

impl PackageInputs<'_> {
    /// Writes a zip for Gradescope, and a folder for the others. Nothing that exists is replaced.
    ///
    /// It holds the seed and the hidden cases, so only its owner can read it.
    pub fn write(&self, out: &Path) -> Result<()> {
        self.config.check_limits()?;
        let entries = self.files()?;
        if self.config.platform == AutograderPlatform::Gradescope {
            if !files::write_new_for(Readers::Owner, out, zip(entries).or_machine("make the archive")?)? {
                return Err(Error::in_file(out, "this exists already; name a new file"));
            }
        } else {
            files::write_new_folder_for(Readers::Owner, out, |folder| {
                entries.iter().try_for_each(|(path, bytes)| {
                    files::write(&folder.join(path), bytes)?;
                    let mode = is_executable(path).then(|| fs::Permissions::from_mode(0o755));
                    mode.map_or(Ok(()), |mode| fs::set_permissions(folder.join(path), mode))
                        .or_machine("make a script executable")
                })
            })?;
        }
        Ok(())
    }

    /// The secrets, which never go into an image.
    fn job_files(&self) -> Result<PackageFiles> {
        let mut job = texts([(CONFIG_FILE, &toml::to_string(self.config).or_machine("write TOML")?)]);
        let lab = self.lab;
        if matches!(lab.folder, Folder::Disk(_)) {
            let sources = [STUB, BASELINE].into_iter().chain(GROUPS).flat_map(|path| lab.folder.tree(path));
            let data = lab.data_files().into_iter().chain(lab.part_files());
            for path in
                sources.chain(data).chain([manifest::FILE.to_owned()]).filter(|path| lab.folder.has(path))
            {
                job.insert(format!("{}/{path}", self.config.lab_path().display()), lab.folder.data(&path)?);
            }
        }
        if let Some((path, course)) = self.course {
            job.insert(course_file::FILE.to_owned(), files::read_text(path)?.into_bytes());
            for file in course.hidden_files() {
                let bytes = files::read(&path.with_file_name(&file), files::MAX_DATA_BYTES)?;
                job.insert(file.to_string_lossy().into_owned(), bytes);
            }
        }
        Ok(under("job", job).chain(texts([("environment.sh", template!("environment.sh"))])).collect())
    }

    fn files(&self) -> Result<PackageFiles> {
        let binary = host::linux_binary(self.binary, self.config.platform)?;
        let mut job = self.job_files()?;
        let mut setup = template!("setup.sh").replace("@RUST@", &host::rust_version());
        let crates = &self.lab.manifest.crates;
        if !crates.is_empty() {
            setup += &format!(
                "cat >crates.toml <<'END'\n{}END\n\"$PARLAB\" setup --crates crates.toml\n",
                crates.to_file()
            );
        }
        if self.lab.problem.distributed().is_some() {
            setup += template!("setup-mpi.sh").split_once('\n').unwrap_or_default().1;
        }
        if self.config.platform == AutograderPlatform::Autolab {
            setup += template!("setup-autolab.sh").split_once('\n').unwrap_or_default().1;
        }
        let mut tools = texts([("setup.sh", &setup), ("environment.sh", template!("environment.sh"))]);
        tools.insert("parlab".to_owned(), binary);
        let image = |dockerfile: &str| {
            let build =
                dockerfile.replace("@IMAGE@", &format!("ubuntu:{}", host::ubuntu(self.config.platform).0));
            under("image", tools.clone().into_iter().chain(texts([("Dockerfile", &build)])).collect())
        };
        Ok(match self.config.platform {
            AutograderPlatform::Gradescope => job
                .into_iter()
                .chain(tools)
                .chain(texts([("run_autograder", template!("gradescope.sh"))]))
                .collect(),
            AutograderPlatform::Autolab => {
                job.extend(texts([("run.sh", template!("autolab.sh"))]));
                let archive =
                    tar(under("parlab-autograder", job).collect()).or_machine("make the archive")?;
                let no_scores = results::no_autolab_scores(self.config.tracks.iter().copied()).to_string();
                let makefile = template!("autolab.mk").replace("@NO_SCORES@", &no_scores);
                let mut all = texts([("autograde-Makefile", &makefile)]);
                all.insert("autograde.tar".to_owned(), archive);
                all.into_iter().chain(image(template!("autolab.Dockerfile"))).collect()
            }
            AutograderPlatform::PrairieLearn => {
                job.extend(texts([("run.sh", template!("prairielearn.sh"))]));
                let question = self.question()?.into_iter().chain(under("tests", job)).collect();
                under("question", question).chain(image(template!("prairielearn.Dockerfile"))).collect()
            }
        })
    }

    /// What describes a question to PrairieLearn.
    fn question(&self) -> Result<PackageFiles> {
        let title = &self.lab.manifest.title;
        let id = hash::sha256(getrandom::u64().or_machine("draw an id")?.to_string());
        let info = serde_json::json!({
            "uuid": format!("{}-{}-4{}-8{}-{}", &id[..8], &id[8..12], &id[12..15], &id[15..18], &id[18..30]),
            "title": title,
            "topic": "Parallel computing",
            "type": "v3",
            "singleVariant": true,
            "gradingMethod": "External",
            "externalGradingOptions": {
                "enabled": true,
                "image": self.image,
                "entrypoint": "/grade/tests/run.sh",
                "timeout": self.config.seconds + SPARE_SECONDS,
            },
        });
        // Its page asks for files by their names, so it takes one language.
        let chosen = self.course.map_or(Language::CHOICES.to_vec(), |(_, course)| course.languages());
        let language = |track| {
            if chosen.iter().any(|one| one.on(track) == self.lab.own_language(track)) {
                self.lab.own_language(track)
            } else {
                chosen.first().copied().unwrap_or_default()
            }
        };
        let names: Vec<_> =
            self.config.tracks.iter().flat_map(|&track| self.lab.files(track, language(track))).collect();
        let values = minijinja::context! { title, files => names };
        let page = minijinja::Environment::new().render_named_str(
            "question.html",
            template!("question.html"),
            values,
        );
        // The page is a template there too.
        let page = page.or_machine("write the question")?.replace('{', "&#123;") + "\n";
        Ok(texts([("info.json", &format!("{info:#}\n")), ("question.html", &page)]))
    }
}

/// What each track can earn without speed, scaled to the course's highest mark, and their total.
pub fn available_points(lab: &Lab, course: &Course, tracks: &[Track]) -> (Vec<(Track, f64)>, f64) {
    let untimed = |&track: &Track| match course.estimated_card.as_ref().filter(|_| track == Track::Gpu) {
        Some(_) => course.points.apply(lab, track).total(),
        None => course.points.hosted(lab, track).total(),
    };
    let sum: f64 = tracks.iter().map(untimed).sum();
    let (total, scale) = match course.out_of {
        Some(out_of) if sum > 0.0 => (out_of.0, out_of.0 / sum),
        _ => (sum, 1.0),
    };
    (tracks.iter().map(|track| (*track, untimed(track) * scale)).collect(), total)
}

fn mode(path: &str) -> u32 {
    if is_executable(path) { 0o755 } else { 0o644 }
}

fn tar(entries: PackageFiles) -> std::io::Result<Vec<u8>> {
    let mut archive = tar::Builder::new(Vec::new());
    for (path, bytes) in entries {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        header.set_mode(mode(&path));
        header.set_uid(0);
        header.set_gid(0);
        // tar warns of a date in 1970.
        header.set_mtime(1 << 30);
        archive.append_data(&mut header, path, bytes.as_slice())?;
    }
    archive.into_inner()
}

/// A zip archive that keeps scripts executable.
fn zip(entries: PackageFiles) -> zip::result::ZipResult<Vec<u8>> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (path, bytes) in entries {
        let options = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
        archive.start_file(&path, options.unix_permissions(mode(&path)))?;
        archive.write_all(&bytes)?;
    }
    Ok(archive.finish()?.into_inner())
}
