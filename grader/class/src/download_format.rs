//! The kinds of download.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DownloadFormat {
    Moodle,
    Blackboard,
    Gradescope,
    Canvas,
    /// A folder, or an archive, for each student.
    #[default]
    Folders,
}

impl DownloadFormat {
    pub fn description(self) -> &'static str {
        match self {
            Self::Canvas => "a Canvas download",
            Self::Moodle => "a Moodle download",
            Self::Blackboard => "a Blackboard download",
            Self::Gradescope => "a Gradescope export",
            Self::Folders => "a folder for each student",
        }
    }
}
