//! The templates that every page extends, and their filters.

use minijinja::{Environment, HtmlEscape, Value};
use parlab_base::error::{OrMachine, Result};
use parlab_base::format;

/// Renders a template that extends `page.html`. Every value is escaped unless it is marked safe.
pub fn render(template: &str, values: Value) -> Result<String> {
    render_with(&[], template, values)
}

/// As [`render`], for a template that also uses the named templates in `others`.
pub fn render_with(others: &[(&str, &str)], template: &str, values: Value) -> Result<String> {
    let mut environment = Environment::new();
    environment.set_trim_blocks(true);
    environment.set_lstrip_blocks(true);
    environment.add_filter("figure", format::figure);
    environment.add_filter("points", format::points);
    environment.add_filter("prose", prose);
    environment
        .add_template("page.html", include_str!("page.html"))
        .or_machine("read the page's template")?;
    environment
        .add_template("report.html", include_str!("report/report.html"))
        .or_machine("read the page's template")?;
    environment
        .add_template("profile.html", include_str!("profile/profile.html"))
        .or_machine("read the page's template")?;
    for (name, text) in others {
        environment.add_template(name, text).or_machine("read the page's template")?;
    }
    environment.render_named_str("content.html", template, values).or_machine("write the page")
}

/// A sentence, escaped, with what stands between a pair of backticks set as code.
fn prose(mut text: &str) -> Value {
    let mut html = String::new();
    while let [before, code, after] = text.splitn(3, '`').collect::<Vec<_>>()[..] {
        html += &format!("{}<code>{}</code>", HtmlEscape(before), HtmlEscape(code));
        text = after;
    }
    Value::from_safe_string(format!("{html}{}", HtmlEscape(text)))
}

#[cfg(test)]
mod tests {
    use minijinja::context;

    use super::*;

    #[test]
    fn prose_sets_code_apart_and_keeps_markup_and_a_lone_backtick_as_text() {
        let html = render("{{ text | prose }}", context! { text => "<b> `Vec<u8>` & `x` ` <i>" }).unwrap();
        assert_eq!(html, "&lt;b&gt; <code>Vec&lt;u8&gt;</code> &amp; <code>x</code> ` &lt;i&gt;");
    }
}
