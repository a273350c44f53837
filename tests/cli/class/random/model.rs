//! A made-up class, whose right marks are known.

use parlab_reference::Rng;

use crate::class::packing::{self, ARCHIVES, Archive, Entry, Minute, entry};
use crate::class::{right, wrong};
use crate::support::shipped;

/// The end of 20 January.
pub const DUE: Minute = 20 * 1440 - 1;
/// When the instructor downloads.
pub const DOWNLOAD_TIMES: [Minute; 3] = [18 * 1440, DUE + 60, 26 * 1440];
pub const TRACK_POINTS: [f64; 2] = [30.0, 20.0];

/// Given and family names. Two are alike, and two more have the same letters.
const NAMES: [(&str, &str); 14] = [
    ("Jane", "Doe"),
    ("Jane", "Doe"),
    ("José", "de la Cruz"),
    ("Seán", "O'Neil"),
    ("伟", "王"),
    ("Иван", "Петров"),
    ("Student", "2"),
    ("Test", "User_7"),
    ("Ann", "Late"),
    ("Li", "Na"),
    ("Na", "Li"),
    ("Max", "Roe, Jr."),
    ("Anon", "Ymous"),
    ("Mary-Jo", "van_Dijk"),
];
const TEAM_NAMES: [&str; 8] =
    ["Mon_1", "Tue_1", "Team 12", "R&D", "Ångström", "Doe & Roe", "lab-3_2", "The A Team"];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Platform {
    Canvas,
    Moodle,
    Blackboard,
    Gradescope,
    Folders,
}

#[derive(Debug)]
pub struct Student {
    /// The platform's, or on Moodle the participant's number.
    pub id: String,
    pub given: &'static str,
    pub family: &'static str,
    pub email: String,
    pub team: usize,
}

/// Those who hand in together, or one who works alone.
#[derive(Debug)]
pub struct Team {
    pub name: Option<&'static str>,
    /// Oldest first.
    pub hand_ins: Vec<HandIn>,
}

#[derive(Debug)]
pub struct HandIn {
    pub time: Minute,
    /// The student who sent it.
    pub by: usize,
    /// Whether each track is right. `None` if it is not there.
    pub tracks: [Option<bool>; 2],
    pub form: Form,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Form {
    Loose,
    Renamed,
    Packed(Archive),
    Nested(Archive, Archive),
    Rar,
    Encrypted,
    CutShort(Archive),
    OtherLanguage,
}

#[derive(Debug)]
pub struct Class {
    pub platform: Platform,
    pub students: Vec<Student>,
    pub teams: Vec<Team>,
}

pub fn pick<T: Copy>(rng: &mut Rng, all: &[T]) -> T {
    all[rng.below(all.len())]
}

pub fn shuffled<T>(rng: &mut Rng, mut all: Vec<T>) -> Vec<T> {
    (1..all.len()).for_each(|last| all.swap(last, rng.below(last + 1)));
    all
}

pub fn sources([cpu, gpu]: [Option<bool>; 2]) -> Vec<Entry> {
    let kernel = |is_right| if is_right { "solution/01-plain" } else { "mistakes/gpu-truncation" };
    let cpu = cpu.map(|is_right| entry("cpu.rs", if is_right { right() } else { wrong() }));
    let gpu = gpu
        .map(|is_right| entry("kernel.cu", shipped(&format!("labs/sobel/{}/kernel.cu", kernel(is_right)))));
    cpu.into_iter().chain(gpu).collect()
}

impl Student {
    pub fn name(&self) -> String {
        format!("{} {}", self.given, self.family)
    }
}

impl Form {
    fn random(rng: &mut Rng) -> Self {
        let [outer, inner] = [(); 2].map(|()| pick(rng, &ARCHIVES));
        match rng.below(8) {
            0 => pick(rng, &[Self::Rar, Self::Encrypted, Self::CutShort(outer), Self::OtherLanguage]),
            1 => Self::Renamed,
            2 => Self::Nested(outer, inner),
            3..=5 => Self::Packed(outer),
            _ => Self::Loose,
        }
    }
}

impl HandIn {
    /// As the student uploads them.
    pub fn files(&self) -> Vec<Entry> {
        let renamed = |rename: &dyn Fn(&str) -> String| -> Vec<_> {
            sources(self.tracks).into_iter().map(|file| Entry { path: rename(&file.path), ..file }).collect()
        };
        let mut project = renamed(&|name| format!("my work/sobel/{name}"));
        project.extend([entry("__MACOSX/._cpu.rs", "junk"), entry("my work/target/debug/cpu.rs", wrong())]);
        let named = |archive: Archive, bytes| vec![entry(&format!("lab_2.{}", archive.ending()), bytes)];
        let files = match self.form {
            Form::Loose => sources(self.tracks),
            Form::Renamed => renamed(&|name| name.replace('.', " (1)-2.").to_uppercase() + ".txt"),
            Form::Packed(archive) => named(archive, archive.pack(&project)),
            Form::Nested(outer, inner) => named(outer, outer.pack(&named(inner, inner.pack(&project)))),
            Form::Rar => vec![entry("work.rar", [packing::RAR, &self.time.to_le_bytes()].concat())],
            Form::Encrypted => named(Archive::Zip, packing::encrypted_zip(&project)),
            Form::CutShort(archive) => named(archive, packing::cut_short(archive, &project)),
            Form::OtherLanguage => vec![entry("edges.cpp", format!("// {}\nint main() {{}}\n", self.time))],
        };
        files.into_iter().map(|file| Entry { time: self.time, ..file }).collect()
    }
}

impl Class {
    pub fn random(rng: &mut Rng, platform: Platform) -> Self {
        let has_teams = rng.below(2) == 0;
        let mut team_names = shuffled(rng, TEAM_NAMES.to_vec());
        let mut names = shuffled(rng, NAMES.to_vec());
        names.truncate(6 + rng.below(8));
        let mut class = Self { platform, students: Vec::new(), teams: Vec::new() };
        while !names.is_empty() {
            let name = has_teams.then(|| team_names.pop()).flatten();
            let size = if name.is_some() { (2 + rng.below(2)).min(names.len()) } else { 1 };
            let first = class.students.len();
            for (given, family) in names.drain(..size) {
                let number = class.students.len();
                let id = match platform {
                    Platform::Canvas => (501 + number).to_string(),
                    Platform::Moodle => (11 + number).to_string(),
                    Platform::Gradescope => format!("00{}", 70 + number),
                    Platform::Blackboard | Platform::Folders => {
                        format!("{}{number}", pick(rng, &["ab", "j_doe", "s.t"]))
                    }
                };
                let email = format!("u{number}@example.org");
                class.students.push(Student { id, given, family, email, team: class.teams.len() });
            }
            let does_gpu = rng.below(4) > 0;
            // Someone is early, so that no download is empty.
            let mut time = if first == 0 { 15 * 1440 } else { (16 * 1440 + rng.below(5 * 1440)) as Minute };
            let hand_in = |_| {
                time += pick(rng, &[7, 190, 1500, 2700]);
                let tracks = [true, does_gpu].map(|is_there| is_there.then(|| rng.below(3) > 0));
                HandIn { time, by: first + rng.below(size), tracks, form: Form::random(rng) }
            };
            let count = [1, 2, 0, 1, 3, 2][class.teams.len() % 6];
            class.teams.push(Team { name, hand_ins: (0..count).map(hand_in).collect() });
        }
        class
    }

    pub fn members(&self, team: usize) -> impl Iterator<Item = &Student> {
        self.students.iter().filter(move |student| student.team == team)
    }

    pub fn has_teams(&self) -> bool {
        self.teams[0].name.is_some()
    }

    /// The last that `team` had handed in at `time`.
    pub fn last_at(&self, team: usize, time: Minute) -> Option<&HandIn> {
        self.teams[team].hand_ins.iter().rfind(|hand_in| hand_in.time <= time)
    }

    /// What `hand_in` earns on the `graded` tracks, at 10% for each day that the platform shows it to be late.
    pub fn points(&self, hand_in: &HandIn, graded: [bool; 2]) -> f64 {
        let is_earned = |&track: &usize| graded[track] && hand_in.tracks[track] == Some(true);
        let days = hand_in.time.saturating_sub(DUE).div_ceil(1440);
        let days = match self.platform {
            Platform::Canvas => days.min(1),
            Platform::Folders => 0,
            _ => days,
        };
        (0..2).filter(is_earned).map(|track| TRACK_POINTS[track]).sum::<f64>() * (1.0 - 0.1 * days as f64)
    }
}
