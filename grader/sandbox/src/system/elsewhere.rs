//! Other systems than Linux offer no layer beyond the cleared environment and the watchdog.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::Command;

use parlab_base::layer::Layer;

use crate::policy::Policy;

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

pub fn enter_on_start(_: &Policy, _: &mut Command) -> io::Result<()> {
    Ok(())
}

pub fn enter_now(_: &Policy) -> io::Result<()> {
    Ok(())
}

pub fn filter_all_threads(_: &Policy) -> io::Result<()> {
    Ok(())
}

pub struct Supervisor;

pub fn can_keep_to_loopback() -> bool {
    false
}

pub fn on_loopback<T>(_: impl FnOnce() -> io::Result<T>) -> io::Result<(T, Supervisor)> {
    Err(io::ErrorKind::Unsupported.into())
}

pub fn among_peers<T>(
    _: std::sync::Arc<crate::peers::Peers>,
    start: impl FnOnce() -> io::Result<T>,
) -> io::Result<(T, Supervisor)> {
    on_loopback(start)
}
