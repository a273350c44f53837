//! Compiles the probes, which the engine holds only as text, so that clippy sees them.

#![allow(dead_code, reason = "nothing calls them here")]

#[path = "../src/bench/probe/cpu.rs"]
mod cpu;
#[path = "../src/bench/probe/gpu.rs"]
mod gpu;
