//! Estimated times.

mod commands;
mod courses;
mod replay;
