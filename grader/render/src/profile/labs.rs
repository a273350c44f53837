//! The profiles of several labs in the terminal.

use parlab_base::format;
use parlab_base::terminal::{BOLD, PLAIN, Text};
use parlab_report::profile::LabProfile;

use super::listing::write_listing;
use crate::verdict::style;

pub fn text(labs: &[LabProfile]) -> Text {
    let mut text = Text::default();
    for (index, lab) in labs.iter().enumerate() {
        if index > 0 {
            text.blank();
        }
        text.push(BOLD, &lab.title());
        if let Some(profile) = &lab.profile {
            write_listing(profile, text.blank().blank());
            if let Some(time) = super::facts::time(profile) {
                text.blank().paragraph("Estimate", &time);
            }
            if let Some(note) = &lab.note {
                text.blank().paragraph("Note", note);
            }
            continue;
        }
        text.push(PLAIN, ": ").line(style(lab.verdict), lab.verdict.words());
        text.paragraph("", &format::sentence(&lab.message));
        if lab.verdict.is_judged() {
            text.paragraph("Next", "Only a kernel that is right is profiled; `parlab check` says more.");
        }
    }
    text
}
