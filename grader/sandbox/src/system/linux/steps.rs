//! Single steps of a seccomp filter, for the answers that `seccompiler` cannot give beside its two.

use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_JSET, BPF_K, BPF_LD, BPF_RET, BPF_W};
use seccompiler::sock_filter;

/// Where a filter finds the number of the call.
pub const CALL: u32 = 0;

/// Where it finds the low half of an argument.
pub fn argument(position: u32) -> u32 {
    16 + 8 * position + if cfg!(target_endian = "big") { 4 } else { 0 }
}

pub fn load(place: u32) -> sock_filter {
    sock_filter { code: (BPF_LD | BPF_W | BPF_ABS) as u16, jt: 0, jf: 0, k: place }
}

/// Skips so many `steps` unless `value` was loaded.
pub fn skip_unless(value: u32, steps: u8) -> sock_filter {
    sock_filter { code: (BPF_JMP | BPF_JEQ | BPF_K) as u16, jt: 0, jf: steps, k: value }
}

/// The same unless one of these `bits` was.
pub fn skip_unless_any(bits: u32, steps: u8) -> sock_filter {
    sock_filter { code: (BPF_JMP | BPF_JSET | BPF_K) as u16, jt: 0, jf: steps, k: bits }
}

/// Ends the filter. `SECCOMP_RET_ERRNO` with no number reports success, without making the call.
pub fn answer(action: u32) -> sock_filter {
    sock_filter { code: (BPF_RET | BPF_K) as u16, jt: 0, jf: 0, k: action }
}
