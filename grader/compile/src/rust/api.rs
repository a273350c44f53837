//! The manifests of the crates that a solution is built against.

use std::path::Path;

use parlab_base::error::Result;
use parlab_base::files;
use parlab_lab::crates::{self, Crates};

/// The dependencies here repeat those in the API crate's own manifest.
pub const API_MANIFEST: &str = concat!(
    "[package]\nname = \"parlab-api\"\nversion = \"",
    env!("CARGO_PKG_VERSION"),
    r#""
edition = "2024"

[dependencies]
bytemuck = { version = "1", features = ["min_const_generics"] }
libc = "0.2"
memmap2 = "0.9"
rayon = "1"

[features]
source = []

[lib]
test = false
doctest = false
"#
);

/// Writes the API crate's source into `folder`.
pub fn write_crate(folder: &Path) -> Result<()> {
    files::write(&folder.join("Cargo.toml"), API_MANIFEST)?;
    parlab_api::SOURCE.iter().try_for_each(|(path, text)| files::write(&folder.join("src").join(path), text))
}

/// The manifest of a package with a `lib.rs` that may use whatever a solution may.
pub fn solution_manifest(name: &str, api_path: &str, added: &Crates) -> String {
    let usual = crates::USUAL.iter().map(|(name, version)| format!("{name} = \"{version}\"\n"));
    let crates = usual.collect::<String>() + &added.dependencies();
    format!(
        "[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2024\"\n\n[lib]\npath = \"lib.rs\"\ndoctest = false\n\n\
         # The grader offers these crates and no others.\n[dependencies]\n{crates}parlab-api = {{ path = \"{api_path}\" }}\n"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_handed_out_manifest_has_the_api_crates_own_dependencies() {
        let names = |manifest: &str| -> Vec<String> {
            let manifest: toml::Table = manifest.parse().unwrap();
            manifest["dependencies"].as_table().unwrap().keys().cloned().collect()
        };
        let own = Path::new(env!("CARGO_MANIFEST_DIR")).join("../api/Cargo.toml");
        assert_eq!(names(API_MANIFEST), names(&std::fs::read_to_string(own).unwrap()));
    }
}
