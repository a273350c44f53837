//! A student's desk: work in several files, and the commands that say where one stands and why.

mod debug;
mod helpers;
mod status;

use crate::support::Sandbox;

/// Sobel in Rust, over a module, a module of that, and a module in a folder.
fn in_modules(sandbox: &Sandbox) {
    sandbox.copy("tests/desk/rust", "sobel");
}

/// Sobel in C, over a header with a source beside it, and a header in a folder.
fn in_headers(sandbox: &Sandbox) {
    sandbox.copy("tests/desk/c", "sobel");
}

fn student(language: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("init . sobel --lang {language}")).code(0);
    if language == "rust" {
        in_modules(&sandbox)
    } else {
        in_headers(&sandbox)
    }
    sandbox
}
