//! What a command line of nvcc asks for.

use std::path::{Path, PathBuf};

/// Where a build stops.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) enum Phase {
    #[default]
    Link,
    Compile,
    DeviceLink,
    Archive,
    /// It makes nothing that runs, as with `-E` or `-ptx`, so the compiler does it alone. This is the flag.
    Other(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Request {
    pub(super) phase: Phase,
    /// Sources, objects and archives.
    pub(super) inputs: Vec<PathBuf>,
    pub(super) output: Option<PathBuf>,
    /// What `-x` says that every source is.
    pub(super) language: Option<Language>,
    pub(super) relocatable: bool,
    pub(super) per_thread_stream: bool,
    pub(super) shared: bool,
    /// Whether the program is to be run once it is built, and with which arguments.
    pub run_with: Option<Vec<String>>,
    pub(super) shows_resources: bool,
    pub(super) host_compiler: Option<PathBuf>,
    /// The flags that nvcc and clang spell alike, such as `-I`, `-D`, `-std` and `-O`.
    pub(super) common: Vec<String>,
    pub(super) host: Vec<String>,
    /// nvcc's own.
    pub(super) device: Vec<String>,
    /// Those that matter only on a card.
    pub(super) card: Vec<String>,
    /// `-MD` and the flags that go with it.
    pub(super) dependencies: Vec<String>,
    /// `-L`, `-l` and `-Xlinker`, each of the last with its value after it.
    pub(super) linker: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Language {
    Cuda,
    Cpp,
    C,
}

impl Language {
    pub fn of(file: &Path) -> Option<Self> {
        match file.extension()?.to_str()? {
            "cu" => Some(Self::Cuda),
            "cpp" | "cc" | "cxx" | "C" | "c++" => Some(Self::Cpp),
            "c" => Some(Self::C),
            _ => None,
        }
    }
}

impl Request {
    /// The language of an input, unless it is for the linker.
    pub(super) fn language_of(&self, input: &Path) -> Option<Language> {
        let is_binary = input.extension().is_some_and(|extension| {
            ["o", "obj", "a", "so", "dylib"].iter().any(|known| extension == *known)
        });
        self.language.filter(|_| !is_binary).or(Language::of(input))
    }

    /// The program that a link writes.
    pub fn program(&self) -> &Path {
        self.output.as_deref().unwrap_or(Path::new("a.out"))
    }

    /// Whether a file is named as a source is.
    pub fn is_source(file: &Path) -> bool {
        Language::of(file).is_some()
    }
}
