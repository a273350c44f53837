//! Other systems than Linux offer no layer beyond the cleared environment and the watchdog.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::Command;

use super::{Layer, Rules};

pub fn layers() -> Vec<Layer> {
    Vec::new()
}

pub fn libraries() -> Vec<PathBuf> {
    Vec::new()
}

pub fn linker() -> Vec<PathBuf> {
    Vec::new()
}

pub fn search_path() -> OsString {
    std::env::var_os("PATH").unwrap_or_default()
}

pub fn next_user() -> u32 {
    rustix::process::geteuid().as_raw()
}

pub fn close_inherited_files(_: &mut Command) {}

pub fn enter_on_start(_: &Rules, _: &mut Command) -> io::Result<()> {
    Ok(())
}

pub fn enter_now(_: &Rules) -> io::Result<()> {
    Ok(())
}

pub fn filter_all_threads(_: &Rules) -> io::Result<()> {
    Ok(())
}
