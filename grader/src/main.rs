//! The `parlab` command.

fn main() {}
