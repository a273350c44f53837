//! Macros that write one operation for every width of integer.

/// Expands `$body` once for each integer type of 16 to 64 bits, with `$T` naming the Rust type.
macro_rules! for_integer {
    ($ty:expr, $T:ident => $body:expr) => {
        match ($ty.bits(), $ty.is_signed()) {
            (16, false) => {
                type $T = u16;
                $body
            }
            (16, true) => {
                type $T = i16;
                $body
            }
            (32, false) => {
                type $T = u32;
                $body
            }
            (32, true) => {
                type $T = i32;
                $body
            }
            (64, false) => {
                type $T = u64;
                $body
            }
            (64, true) => {
                type $T = i64;
                $body
            }
            _ => return None,
        }
    };
}

/// The same for an operation in which neither the sign nor the bits above the width matter.
macro_rules! for_width {
    ($ty:expr, $T:ident => $body:expr) => {
        if $ty.bits() == 64 {
            type $T = u64;
            $body
        } else {
            type $T = u32;
            $body
        }
    };
}

pub(super) use {for_integer, for_width};
