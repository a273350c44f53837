//! The names of things in a lab's folder and in a student's.

use std::path::Path;

/// The top rung.
pub const REFERENCE: &str = "reference";

/// The sequential solution that speedups are measured against.
pub const BASELINE: &str = "baseline";

/// The author's own maker of inputs, and judge of answers. Each is one file of that name.
pub const GENERATOR: &str = "generator";
pub const CHECKER: &str = "checker";
/// What a student receives.
pub const STUB: &str = "stub";

/// A mistake's file states its diagnosis in a comment, after this.
pub const STATEMENT: &str = "Diagnosis:";

/// The folders of a lab that hold a solution in each of their own folders.
pub const GROUPS: [&str; 3] = ["solution", "variants", "mistakes"];

/// The file that holds a gpu track's kernels.
pub const KERNEL_FILE: &str = "kernel.cu";

/// The folder of a lab that holds `bench.toml` and the peers' sources.
pub const BENCH: &str = "bench";

/// The kit's own corner of a student's folder.
pub const KIT_FOLDER: &str = ".parlab";

/// The labs that a handout brought along.
pub const HANDED_OUT_LABS: &str = ".parlab/labs";

/// Marks the top of a student's folder, and holds the version of its layout.
pub const MARKER: &str = ".parlab/folder.toml";

/// A folder of version 1 differs only in that its built-in labs have their first rubric.
pub const FOLDER_FORMAT: u32 = 2;

/// Whether `folder` is the top of a student's folder.
pub fn is_student_root(folder: &Path) -> bool {
    folder.join(MARKER).is_file()
}

/// Whether `name` is safe as a file name and as a word of a command.
pub fn is_plain_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
}

/// The same, with extensions.
pub fn is_plain_file_name(name: &str) -> bool {
    name.split('.').all(is_plain_name)
}
