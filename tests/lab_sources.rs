//! Compiles the Rust of every stub, rung and variant, so that clippy sees it. The build script lists the files.

#![allow(
    dead_code,
    clippy::duplicate_mod,
    reason = "each file is a module for each precision, and nothing calls it"
)]
#![allow(clippy::too_many_arguments, reason = "a lab sets the signature")]

include!(concat!(env!("OUT_DIR"), "/lab_sources.rs"));
