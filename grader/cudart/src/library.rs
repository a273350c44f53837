//! The C++ source of the library that programs are linked with.

use std::path::Path;

use parlab_base::hash;

/// The hidden command with which a program starts a device process of its own.
pub const COMMAND: &str = "__runtime";
/// The descriptor on which that process finds the program.
pub const DESCRIPTOR: i32 = 3;
/// Names the descriptor on which a program finds a device process that is running already.
pub const CHANNEL_VARIABLE: &str = "PARLAB_RUNTIME_CHANNEL";
/// The file to compile.
pub const MAIN_FILE: &str = "calls.cpp";
/// The C function to call, with a name, in place of each function that the library lacks.
pub const LACKS_FUNCTION: &str = "__parlabLacks";

const FILES: [(&str, &str); 4] = [
    (MAIN_FILE, include_str!("../library/calls.cpp")),
    ("channel.h", include_str!("../library/channel.h")),
    ("errors.h", include_str!("../library/errors.h")),
    ("lifetime.h", include_str!("../library/lifetime.h")),
];

/// Changes whenever the library does, so that a program of another release is told apart.
pub(crate) fn protocol() -> u64 {
    hash::derive_seed(0, &FILES.map(|(_, text)| text).concat())
}

/// The files, as (name, text), of a library that starts `parlab`.
pub fn files(parlab: &Path) -> Vec<(&'static str, String)> {
    let path: String =
        parlab.as_os_str().as_encoded_bytes().iter().map(|byte| format!("\\{byte:03o}")).collect();
    let settings = format!(
        "#define PARLAB_PATH \"{path}\"\n#define PARLAB_COMMAND \"{COMMAND}\"\n\
         #define PARLAB_CHANNEL_VARIABLE \"{CHANNEL_VARIABLE}\"\n#define PARLAB_PROTOCOL {}ull\n",
        protocol()
    );
    FILES.iter().map(|&(name, text)| (name, text.to_owned())).chain([("settings.h", settings)]).collect()
}
