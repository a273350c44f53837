//! Ranks on several hosts.
//!
//! The grader starts an agent on each host, which is parlab itself, and talks to it over TCP. The first agent runs Open
//! MPI's launcher. Where that would call `ssh`, the other agents start its daemons, so each host confines its own.

pub mod agent;
mod commands;
mod grader;
mod hosts;
mod link;

pub use grader::Spread;
pub use hosts::Hosts;
