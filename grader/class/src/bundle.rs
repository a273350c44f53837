//! Builds every submission of a download into one bundle, for a machine without Rust.

use std::path::Path;

use parlab_base::error::{Error, OrMachine, Result};
use parlab_base::{files, layer, os, private, terminal};
use parlab_compile::{Builder, Compilers, pack};
use parlab_engine::{Context, Kit};
use parlab_lab::{Lab, Track};
use parlab_runner::device::spec::DeviceChoice;

use crate::assignment::lab_folder;
use crate::course_file::Course;
use crate::grading::GradingJob;
use crate::intake::{Intake, KnownStudents, count_students};
use crate::store::ClassStore;

pub struct ClassBundle<'a> {
    pub lab: &'a Lab,
    pub course: &'a Course,
    /// The file that `course` was read from, which no submission may read.
    pub course_path: Option<&'a Path>,
    /// Only this track.
    pub track: Option<Track>,
    pub target_cpu: &'a str,
    pub offline: bool,
    pub unconfined: bool,
}

/// What went into a bundle.
pub struct BundleCounts {
    pub students: usize,
    pub build_failures: usize,
}

impl ClassBundle<'_> {
    pub fn write(&self, kit: Kit, intake: Intake, out: &Path) -> Result<BundleCounts> {
        if files::is_same(out, &intake.path) {
            return Err(Error::in_file(out, "this is the download; choose another name for the bundle"));
        }
        files::check_writable(out)?;
        let scratch = private::temporary_folder().or_machine("make a temporary folder")?;
        let store = ClassStore::create(&scratch.path().join("class"))?;

        let cache = os::cache_folder();
        let builder = Builder::from(Compilers::new(&cache, kit.embedded, self.offline, self.target_cpu));
        let mut context = Context::new(kit, cache, self.offline, builder, DeviceChoice::Sim);
        let secrets =
            [Some(intake.path.as_path()), Some(&store.root), self.course_path, lab_folder(self.lab)];
        context.confine(&secrets.into_iter().flatten().collect::<Vec<&Path>>(), self.unconfined)?;
        terminal::note(&layer::describe(&context.layers()));

        let attempts = intake.read(self.lab, self.course, &store, &KnownStudents::default())?.attempts;
        let tracks = self.course.tracks_to_grade(self.lab, self.track);
        let jobs = GradingJob::all(&attempts, &tracks);
        let work = jobs.iter().map(|job| Ok((store.work(&job.work)?, job.track)));
        let build_failures = pack::write_many(context.builder.compilers()?, self.lab, &tracks, work, out)?;
        Ok(BundleCounts { students: count_students(&attempts), build_failures })
    }
}
