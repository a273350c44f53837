//! What a solution is written in, and how its files are named.

use serde::{Deserialize, Serialize};

use crate::layout::KERNEL_FILE;
use crate::track::Track;

/// The `compile` crate has a module for Rust, and one for the others.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    /// Rust with rayon, and CUDA kernels
    #[default]
    Rust,
    /// C with OpenMP, and CUDA C++
    C,
    /// C++ with OpenMP, and CUDA C++
    Cpp,
    /// The gpu track of a student who has chosen C or C++.
    #[value(skip)]
    Cuda,
}

impl Language {
    /// What a student can choose.
    pub const CHOICES: [Self; 3] = [Self::Rust, Self::C, Self::Cpp];

    /// What somebody who has chosen this language writes `track` in.
    pub fn on(self, track: Track) -> Self {
        match (self, track) {
            (Self::Rust, _) => Self::Rust,
            (_, Track::Gpu) => Self::Cuda,
            (Self::Cuda, _) => Self::Cpp,
            _ => self,
        }
    }

    /// Those that `track` can be written in.
    pub fn of_track(track: Track) -> Vec<Self> {
        let mut all = Self::CHOICES.map(|choice| choice.on(track)).to_vec();
        all.dedup();
        all
    }

    /// As a flag and a file spell it.
    pub fn name(self) -> &'static str {
        ["rust", "c", "cpp", "cuda"][self as usize]
    }

    /// As a sentence spells it.
    pub fn words(self) -> &'static str {
        ["Rust", "C", "C++", "CUDA C++"][self as usize]
    }

    /// What its solutions usually share their work with.
    pub fn threads_library(self) -> &'static str {
        if self.is_like_c() { "OpenMP" } else { "rayon" }
    }

    /// The file that holds the function of `track`.
    pub fn main_file(self, track: Track) -> String {
        format!("{track}.{}", ["rs", "c", "cpp", "cu"][self.on(track) as usize])
    }

    /// Whether this language's compiler takes the file. Beside Rust, kernels are the device process's to compile.
    pub fn compiles(self, file: &str) -> bool {
        file.ends_with(".rs") == (self == Self::Rust)
    }

    /// Whether it is C, or a language that has grown out of C.
    pub fn is_like_c(self) -> bool {
        self != Self::Rust
    }

    /// Whether its programs hold their own kernels, and call CUDA's runtime API.
    pub fn holds_kernels(self) -> bool {
        self == Self::Cuda
    }

    /// `text`, with the names of Rust's files, and its command for tests, turned into this language's.
    pub fn with_own_names(self, text: &str) -> String {
        if !self.is_like_c() {
            return text.to_owned();
        }
        let renamed =
            |text: String, track| text.replace(&Self::Rust.main_file(track), &self.main_file(track));
        let text = [Track::Cpu, Track::Gpu, Track::Mpi].into_iter().fold(text.to_owned(), renamed);
        let tests = if self == Self::C { "tests.c" } else { "tests.cpp" };
        text.replace(KERNEL_FILE, &self.main_file(Track::Gpu))
            .replace("tests.rs", tests)
            .replace("cargo test", "make test")
    }
}
