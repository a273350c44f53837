//! A profile as a self-contained section of a page.

use parlab_cuda::WarpSample;

use super::listing::{self, HEADINGS, LEGEND, Row};
use super::{Profile, ProfiledKernel, warp_picture};

/// Pictures for one kernel.
const MAX_PICTURES: usize = 4;

const PAGE_HEAD: &str = r#"<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Profile</title>
<style>body { font: 17px/1.5 system-ui, sans-serif; max-width: 1000px; margin: 2rem auto; padding: 0 1rem }</style>
</head>
"#;

/// Colours are translucent or follow the text, so the section suits a light page and a dark one.
const STYLE: &str = "<style>
.profile .lines { overflow-x: auto }
.profile .lines table { border-collapse: collapse; font: 13px/1.45 ui-monospace, monospace; width: auto }
.profile .lines th, .profile .lines td { border: 0; padding: 0 .6em; text-align: right; white-space: pre }
.profile .lines td.code { text-align: left; border-left: 1px solid #8886 }
.profile .wasteful { background: #d55e0033; font-weight: bold }
.profile .advised td.code { background: #e69f0033 }
.profile dl { display: grid; grid-template-columns: max-content auto; gap: .2em 1em }
.profile dt { font-weight: bold }
.profile dd, .profile figure { margin-inline: 0 }
.profile svg { max-width: 800px; width: 100%; font: 10px sans-serif; fill: currentColor }
</style>";

/// A page of profiles, each under its title.
pub fn page(profiles: &[(String, &Profile)]) -> String {
    let titled =
        |(title, profile): &(String, &Profile)| format!("<h2>{}</h2>\n{}", escape(title), profile.html());
    format!(
        "{PAGE_HEAD}<body>\n<h1>Profile</h1>\n{}</body>\n</html>\n",
        profiles.iter().map(titled).collect::<String>()
    )
}

pub(super) fn section(profile: &Profile) -> String {
    let kernels: String =
        profile.kernels.iter().map(|kernel| self::kernel(kernel, &profile.source)).collect();
    let legend = definitions(HEADINGS.into_iter().zip(LEGEND.map(str::to_owned)));
    format!(
        "<section class=\"profile\">\n{STYLE}\n{kernels}{legend}<p>{}</p>\n</section>\n",
        escape(&profile.caveat())
    )
}

fn kernel(kernel: &ProfiledKernel, source: &str) -> String {
    let headings: String = HEADINGS.iter().map(|heading| format!("<th>{heading}</th>")).collect();
    let rows: String =
        listing::rows(kernel, source).iter().map(|line| row(line, kernel.advice.line)).collect();
    let facts = definitions(kernel.facts().into_iter());
    let figures: String = pictured(kernel).into_iter().map(|(line, sample)| figure(line, sample)).collect();
    format!(
        "<h4>Kernel <code>{}</code>: {}</h4>\n{facts}<div class=\"lines\"><table>\n\
         <tr><th>line</th>{headings}<th></th></tr>\n{rows}</table></div>\n{figures}",
        escape(&kernel.counted.kernel.name),
        kernel.launches()
    )
}

fn row(row: &Row, advised: Option<u32>) -> String {
    let class = |name, applies| if applies { format!(" class=\"{name}\"") } else { String::new() };
    let cell =
        |cell: &listing::Cell| format!("<td{}>{}</td>", class("wasteful", cell.wasteful), escape(&cell.text));
    format!(
        "{}<tr{}><td>{}</td>{}<td class=\"code\">{}</td></tr>\n",
        if row.follows_gap { "<tr><td>…</td></tr>\n" } else { "" },
        class("advised", advised == Some(row.line)),
        row.line,
        row.cells.iter().map(cell).collect::<String>(),
        escape(&row.code)
    )
}

/// The most wasteful requests, and among equals those of the busiest lines, in the order of the source.
fn pictured(kernel: &ProfiledKernel) -> Vec<(u32, &WarpSample)> {
    let lines = kernel.counted.lines.iter();
    let mut samples: Vec<_> =
        lines.flat_map(|line| line.samples.iter().map(move |sample| (line, sample))).collect();
    samples.sort_by_key(|(line, sample)| {
        std::cmp::Reverse((sample.cost.saturating_sub(sample.ideal_cost), line.counters.warp_instructions))
    });
    samples.truncate(MAX_PICTURES);
    samples.sort_by_key(|(line, _)| line.line);
    samples.into_iter().map(|(line, sample)| (line.line, sample)).collect()
}

fn figure(line: u32, sample: &WarpSample) -> String {
    let caption = escape(&format!("Line {line}: {}", warp_picture::caption(sample)));
    format!("<figure>{}<figcaption>{caption}</figcaption></figure>\n", warp_picture::svg(sample, &caption))
}

fn definitions(pairs: impl Iterator<Item = (&'static str, String)>) -> String {
    let items: String =
        pairs.map(|(term, text)| format!("<dt>{term}</dt><dd>{}</dd>\n", with_code(&text))).collect();
    format!("<dl>\n{items}</dl>\n")
}

/// Escaped text in which `this` is set as code.
fn with_code(text: &str) -> String {
    let part =
        |(index, part)| if index % 2 == 1 { format!("<code>{}</code>", escape(part)) } else { escape(part) };
    text.split('`').enumerate().map(part).collect()
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
