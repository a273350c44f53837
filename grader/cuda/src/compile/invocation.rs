//! One run of a compiler: what it is given and what it makes.

use super::{Source, Target};

/// The two builds of every source.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Build {
    Optimised,
    Debug,
}

/// One run of a compiler.
pub(super) struct Invocation<'a> {
    pub source: &'a Source,
    pub text: &'a str,
    pub target: Target,
    pub build: Build,
}

/// What a run that succeeded made.
pub(super) struct Output {
    pub ptx: String,
    pub cubin: Option<Vec<u8>>,
    pub log: String,
    /// The symbols of [`Source::instances`], where the compiler tells them.
    pub instance_symbols: Vec<String>,
}
