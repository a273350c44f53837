//! What people have decided about students. A decision is never deleted: one that is undone stays on the list.

use std::fmt;
use std::time::SystemTime;

use chrono::DateTime;
use parlab_base::format::points;
use parlab_lab::Track;
use serde::{Deserialize, Serialize};

pub const FILE: &str = "decisions.json";
pub const FORMAT: u32 = 1;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Decisions {
    format: u32,
    pub decisions: Vec<Decision>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Decision {
    /// From 1, in the order in which they were made.
    pub number: usize,
    pub student: String,
    #[serde(flatten)]
    pub action: Action,
    #[serde(flatten)]
    pub signature: Signature,
    /// The key of the student's last attempt at that time.
    pub last_attempt: Option<String>,
    /// Whether it came in on an assistant's table.
    pub is_imported: bool,
    pub undone: Option<Signature>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Signature {
    pub by: String,
    /// In UTC, as RFC 3339 writes it.
    pub when: String,
    pub why: String,
}

/// Points are kept with the total that they were given out of, so they follow a change of scale.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum Action {
    /// The whole mark, or one track's points.
    Mark {
        points: f64,
        out_of: f64,
        track: Option<Track>,
    },
    Adjust {
        points: f64,
        out_of: f64,
    },
    OnTime,
    Excuse,
    /// `attempt` is its number when it was chosen.
    Attempt {
        key: String,
        attempt: usize,
        track: Option<Track>,
    },
    Comment {
        text: String,
    },
}

impl Default for Decisions {
    fn default() -> Self {
        Self { format: FORMAT, decisions: Vec::new() }
    }
}

impl Signature {
    pub fn now(by: &str, why: &str) -> Self {
        let seconds = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let when = DateTime::from_timestamp(seconds as i64, 0)
            .unwrap_or_default()
            .format("%Y-%m-%dT%H:%M:%SZ")
            .to_string();
        Self { by: by.to_owned(), when, why: why.to_owned() }
    }
}

impl fmt::Display for Action {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let on =
            |track: &Option<Track>| track.map(|track| format!(" on the {track} track")).unwrap_or_default();
        match self {
            Self::Mark { points: given, out_of, track } => {
                write!(formatter, "set to {} of {}{}", points(*given), points(*out_of), on(track))
            }
            Self::Adjust { points: added, out_of } => {
                write!(formatter, "adjusted by {} of {}", signed(*added), points(*out_of))
            }
            Self::OnTime => formatter.write_str("lateness waived"),
            Self::Excuse => formatter.write_str("excused"),
            Self::Attempt { attempt, track, .. } => {
                write!(formatter, "attempt {attempt} counts{}", on(track))
            }
            Self::Comment { text } => write!(formatter, "comment: {text}"),
        }
    }
}

/// `+2` or `-2`.
pub fn signed(change: f64) -> String {
    format!("{}{}", if change < 0.0 { "" } else { "+" }, points(change))
}
