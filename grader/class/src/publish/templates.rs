//! What the pages for the course's staff have in common.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use minijinja::{Value, context};
use parlab_base::error::Result;
use parlab_render::html;
use sha2::{Digest, Sha256};

use crate::decisions::{Decision, Signature};

const SHARED: [(&str, &str); 2] =
    [("staff.html", include_str!("staff.html")), ("parts.html", include_str!("parts.html"))];
const SCRIPT: &str = include_str!("table.js");

pub fn render(template: &str, values: Value) -> Result<String> {
    html::render_with(&SHARED, template, values)
}

/// The script that sorts and filters. A page's policy allows this one by its hash, and no other.
pub fn script() -> Value {
    context! { text => SCRIPT, hash => format!("sha256-{}", STANDARD.encode(Sha256::digest(SCRIPT))) }
}

/// The choices of one list in a filter. A tag is the list's name, a colon and the words to show.
pub fn choices<'a>(tags: impl IntoIterator<Item = &'a String>, list: &str) -> Vec<Value> {
    let mut counts = BTreeMap::<_, usize>::new();
    for tag in tags {
        if let Some(words) = tag.strip_prefix(list).and_then(|rest| rest.strip_prefix(':')) {
            *counts.entry((tag, words)).or_default() += 1;
        }
    }
    counts.into_iter().map(|((tag, words), count)| context! { tag, words, count }).collect()
}

pub fn decision(decision: &Decision) -> Value {
    let signed = |Signature { by, when, .. }: &Signature| {
        format!("{by}, {} UTC", when.get(..16).unwrap_or(when).replace('T', " "))
    };
    context! {
        number => decision.number,
        action => decision.action.to_string(),
        why => decision.signature.why,
        signed => signed(&decision.signature),
        undone => decision.undone.as_ref().map(|undone| format!("{}. {}", signed(undone), undone.why)),
    }
}
