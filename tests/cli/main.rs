//! Behaviour, through the real binary. Each module is one command or one concern.

mod misbehaving;
mod support;
