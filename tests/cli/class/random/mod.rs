//! Seeded classes in every platform's layout, graded in any order. Every mark that is exported is right.
//!
//! `PARLAB_TEST_SEEDS=8..200` tries other classes.

mod layouts;
mod model;

use std::collections::BTreeMap;
use std::fs;

use layouts::Site;
use model::{Class, DOWNLOAD_TIMES, Platform, TRACK_POINTS, pick, shuffled};
use parlab_reference::Rng;

use super::packing::{self, ARCHIVES, Archive, Entry, Minute};
use super::*;

const SEEDS: std::ops::Range<u64> = 0..8;
const FLAGS: &str = "--lab ./sobel --out out --course course.toml --device sim --correctness-only";
const COURSE: &str = "format = 1\nseed = 1\ndue = 2030-01-20T23:59:00-05:00\npoints.gpu.correct = 20\n\
                      late = { percent_per_day = 10, canvas_deducts = false }\n";

/// Who says which students work together.
#[derive(Debug, Clone, Copy, PartialEq)]
enum GroupsFrom {
    Roster,
    CourseFile,
    PlatformAlone,
}

#[derive(Debug)]
enum Step {
    /// Of everyone, or of one team.
    Download(Minute, Option<usize>),
    Roster,
    Rescore,
    Set(usize),
    Undo(usize),
}

/// One class, and what the results folder has been shown of it.
struct Trial<'a> {
    sandbox: &'a Sandbox,
    rng: Rng,
    class: Class,
    site: Site,
    /// `None` for a download that has been unpacked.
    archive: Option<Archive>,
    /// For each team, the time of the newest download that had it.
    seen: Vec<Minute>,
    graded: [bool; 2],
    /// The share of the total that a person has set, by student.
    decided: BTreeMap<usize, f64>,
    log: Vec<String>,
}

/// A classroom in which every piece of work has its result, so that no later command runs any.
fn graded_classroom() -> Sandbox {
    let sandbox = classroom();
    for is_right in [true, false] {
        for file in model::sources([Some(is_right); 2]) {
            sandbox.write(&format!("first/{is_right}/{}", file.path), file.bytes);
        }
    }
    sandbox.write("course.toml", COURSE);
    assert_eq!(
        verdicts(&graded(&sandbox, &format!("class grade first {FLAGS}"))),
        ["false wrong wrong", "true passed passed"]
    );
    sandbox
}

impl<'a> Trial<'a> {
    fn new(sandbox: &'a Sandbox, platform: Platform, seed: u64) -> Self {
        let mut rng = Rng::new(seed * 5 + platform as u64);
        let class = Class::random(&mut rng, platform);
        let mut site = Site::random(&mut rng);
        let groups = pick(&mut rng, &[GroupsFrom::Roster, GroupsFrom::CourseFile, GroupsFrom::PlatformAlone]);
        // Otherwise nothing at all would show that there are groups.
        site.names_groups |= groups == GroupsFrom::PlatformAlone;
        let in_course_file = class.has_teams() && groups == GroupsFrom::CourseFile;
        sandbox.write(
            "course.toml",
            COURSE.to_owned() + &if in_course_file { layouts::groups(&class) } else { String::new() },
        );
        sandbox
            .write("roster.csv", layouts::roster(&class, class.has_teams() && groups == GroupsFrom::Roster));
        for name in ["ledger.json", "exports.json", "decisions.json", "roster.csv", "worksheet.csv"] {
            let _ = fs::remove_file(sandbox.path(&format!("out/private/{name}")));
        }
        ["canvas.csv", "moodle.csv"]
            .iter()
            .for_each(|name| drop(fs::remove_file(sandbox.path(&format!("out/{name}")))));
        let archive = [Some(Archive::Zip), None, Some(pick(&mut rng, &ARCHIVES))][rng.below(3)];
        let log = vec![format!("seed {seed}: {groups:?}, {site:?}, {archive:?}, {class:?}")];
        let seen = vec![0; class.teams.len()];
        Self { sandbox, rng, class, site, archive, seen, graded: [false; 2], decided: BTreeMap::new(), log }
    }

    /// A whole download, and then the others and the commands in any order.
    fn steps(&mut self) -> Vec<Step> {
        let rng = &mut self.rng;
        let (student, team) = (rng.below(self.class.students.len()), rng.below(self.class.teams.len()));
        let mut steps: Vec<_> = shuffled(rng, DOWNLOAD_TIMES.to_vec())
            .into_iter()
            .map(|time| Step::Download(time, None))
            .collect();
        let mut rest = steps.split_off(1);
        let extras = [
            Step::Download(pick(rng, &DOWNLOAD_TIMES), Some(team)),
            Step::Rescore,
            Step::Set(student),
            Step::Undo(student),
        ];
        rest.extend(extras.into_iter().filter(|_| rng.below(2) == 0));
        rest.push(Step::Roster);
        steps.extend(shuffled(rng, rest));
        steps
    }

    fn download(&mut self, time: Minute, only: Option<usize>) -> bool {
        let teams: Vec<_> =
            (0..self.class.teams.len()).filter(|&team| only.is_none_or(|only| only == team)).collect();
        if teams.iter().all(|&team| self.class.last_at(team, time).is_none()) {
            return false;
        }
        let is_anonymous = time == DOWNLOAD_TIMES[0] && self.rng.below(4) == 0;
        let entries = self.site.download(&self.class, &teams, time, is_anonymous);
        let name = format!("download-{}", self.log.len());
        let _ = fs::remove_dir_all(self.sandbox.path(&name))
            .or_else(|_| fs::remove_file(self.sandbox.path(&name)));
        match self.archive {
            Some(archive) => drop(self.sandbox.write(&name, archive.pack(&entries))),
            None => entries.iter().for_each(|entry| self.unpack(&name, entry)),
        }
        let (track, asked) = pick(
            &mut self.rng,
            &[("", [true; 2]), ("--track cpu", [true, false]), ("--track gpu", [false, true])],
        );
        let mut command = format!("class grade {name} {FLAGS} {track}");
        // Until the roster comes, partners who hand in under their own names are rightly marked apart.
        if self.rng.below(4) == 0 || self.class.has_teams() && !self.site.names_groups {
            command += " --roster roster.csv";
        }
        if self.class.platform == Platform::Moodle {
            self.unpack(
                ".",
                &Entry { time, ..entry("worksheet.csv", self.site.worksheet(&self.class, time)) },
            );
            command += " --worksheet worksheet.csv";
        }
        self.log.push(format!("{:?}", entries.iter().map(|entry| &entry.path).collect::<Vec<_>>()));
        let is_taken = self.run(&command);
        if is_taken {
            teams.iter().for_each(|&team| self.seen[team] = self.seen[team].max(time));
            self.graded = [0, 1].map(|track| self.graded[track] || asked[track]);
        }
        is_taken
    }

    fn unpack(&self, folder: &str, entry: &Entry) {
        let path = format!("{folder}/{}", entry.path);
        self.sandbox.write(&path, &entry.bytes);
        let file = fs::File::options().write(true).open(self.sandbox.path(&path)).unwrap();
        file.set_modified(packing::system_time(entry.time)).unwrap();
    }

    /// Returns false if the command was refused. Its exit code must tell of any empty mark.
    fn run(&mut self, command: &str) -> bool {
        let ran = self.sandbox.run(&format!("{command} --json"));
        let code = ran.get_output().status.code().unwrap();
        self.log.push(format!("{command}: {code} {}", ran.stderr_text()));
        if code != 2 {
            assert!(code < 2, "{}", self.log.join("\n"));
            let has_empty =
                ran.json()["students"].as_array().unwrap().iter().any(|row| row["mark"].is_null());
            assert!(code == 1 || !has_empty, "{}", self.log.join("\n"));
        }
        code != 2
    }

    /// Returns whether anything was written.
    fn take(&mut self, step: &Step) -> bool {
        let who = |student: usize| self.class.students[student].id.clone();
        match *step {
            Step::Download(time, only) => self.download(time, only),
            Step::Roster => self.run("class rescore out --roster roster.csv"),
            Step::Rescore => self.run("class rescore out"),
            Step::Set(student) if self.is_known(student) => {
                let command = format!("class set out {} --mark 7 --why appeal", who(student));
                self.decided.insert(student, 7.0 / self.out_of());
                self.run(&command)
            }
            Step::Undo(student) if self.decided.contains_key(&student) => {
                let command = format!("class set out {} --undo", who(student));
                self.decided.remove(&student);
                self.run(&command)
            }
            Step::Set(_) | Step::Undo(_) => false,
        }
    }

    fn out_of(&self) -> f64 {
        (0..2).filter(|&track| self.graded[track]).map(|track| TRACK_POINTS[track]).sum()
    }

    fn share_of_team(&self, team: usize) -> f64 {
        let last = self.class.last_at(team, self.seen[team]);
        last.map_or(0.0, |hand_in| self.class.points(hand_in, self.graded)) / self.out_of()
    }

    /// The right share of the total for a row with this id. A group that has no known members stands under its own name.
    fn right_share(&self, id: &str, name: &str) -> Option<f64> {
        let Class { students, teams, platform } = &self.class;
        let is_called = |team: &usize| {
            id == layouts::anonymous_id(*team)
                || teams[*team].name.is_some_and(|own| {
                    own == id || *platform == Platform::Moodle && layouts::moodle_name(own) == name
                })
        };
        let of_team = (0..teams.len()).find(is_called).map(|team| self.share_of_team(team));
        let student = students.iter().position(|student| student.id == id);
        of_team.or(student
            .map(|one| self.decided.get(&one).copied().unwrap_or(self.share_of_team(students[one].team))))
    }

    fn rows(&self, file: &str) -> Vec<csv::StringRecord> {
        let reader = csv::Reader::from_path(self.sandbox.path(&format!("out/{file}")));
        reader.into_iter().flat_map(csv::Reader::into_records).map(Result::unwrap).collect()
    }

    fn is_known(&self, student: usize) -> bool {
        self.rows("grades.csv").iter().any(|row| row[0] == self.class.students[student].id)
    }

    /// Checks every mark in every file, and returns how many of the students have one.
    fn check(&self) -> usize {
        let check = |file: &str, id: &str, name: &str, mark: &str, out_of: f64| {
            let right = self.right_share(id, name).map(|share| share * out_of);
            let is_right =
                |right: f64| mark.is_empty() || (mark.parse::<f64>().unwrap() - right).abs() < 0.03;
            assert!(
                right.is_some_and(is_right),
                "{file} gives {id} `{mark}`, and {right:?} is right\n{}",
                self.log.join("\n")
            );
        };
        let grade_column = 3 + usize::from(self.class.has_teams());
        for row in self.rows("moodle.csv") {
            let id = row[0].trim_start_matches(|c: char| !c.is_ascii_digit());
            check("moodle.csv", id, "", &row[grade_column], self.site.maximum);
        }
        for (file, id, mark) in [("canvas.csv", 1, 3), ("blackboard.csv", 0, 1)] {
            for row in self.rows(file) {
                assert_ne!(&row[mark], "", "an empty cell clears a mark");
                check(file, &row[id], "", &row[mark], self.out_of());
            }
        }
        let plain = self.rows("grades.csv");
        plain.iter().for_each(|row| check("grades.csv", &row[0], &row[1], &row[4], self.out_of()));
        self.class
            .students
            .iter()
            .filter(|one| plain.iter().any(|row| row[0] == one.id && !row[4].is_empty()))
            .count()
    }
}

fn no_mark_is_wrong(platform: Platform) {
    let sandbox = graded_classroom();
    let seeds = std::env::var("PARLAB_TEST_SEEDS").map_or(SEEDS, |range| {
        let (first, end) = range.split_once("..").unwrap();
        first.parse().unwrap()..end.parse().unwrap()
    });
    let (mut marked, mut students) = (0, 0);
    for seed in seeds {
        let mut trial = Trial::new(&sandbox, platform, seed);
        let mut given = 0;
        for step in trial.steps() {
            if trial.take(&step) {
                given = trial.check();
            }
        }
        marked += given;
        students += trial.class.students.len();
    }
    println!("{platform:?}: {marked} of {students} students ended with a mark");
    // Empty marks for everyone would never be wrong.
    assert!(2 * marked > students, "only {marked} of {students} have a mark");
}

#[test]
fn no_mark_is_wrong_on_canvas() {
    no_mark_is_wrong(Platform::Canvas);
}

#[test]
fn no_mark_is_wrong_on_moodle() {
    no_mark_is_wrong(Platform::Moodle);
}

#[test]
fn no_mark_is_wrong_on_blackboard() {
    no_mark_is_wrong(Platform::Blackboard);
}

#[test]
fn no_mark_is_wrong_on_gradescope() {
    no_mark_is_wrong(Platform::Gradescope);
}

#[test]
fn no_mark_is_wrong_with_plain_folders() {
    no_mark_is_wrong(Platform::Folders);
}
