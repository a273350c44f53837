//! A little-endian encoding with length-prefixed frames.
//!
//! It stands in for serde, whose derive macros would triple the time of a student's first build.
//! Decoding trusts no length: the sender may be a student's program.

use std::io::{self, Read, Write};

/// No frame is longer. Bulk data goes through shared memory, or in pieces.
pub const MAX_FRAME_BYTES: usize = 4 << 20;

/// A value that can cross between processes.
pub trait Wire: Sized {
    /// Appends the value to `out`.
    fn put(&self, out: &mut Vec<u8>);
    /// Reads a value off the front of `input`; `None` if it is malformed.
    fn take(input: &mut &[u8]) -> Option<Self>;
}

/// Bytes that are copied in one piece.
#[derive(Debug, Clone, PartialEq)]
pub struct Bytes(pub Vec<u8>);

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl Wire for $number {
            fn put(&self, out: &mut Vec<u8>) {
                out.extend_from_slice(&self.to_le_bytes());
            }
            fn take(input: &mut &[u8]) -> Option<Self> {
                Some(Self::from_le_bytes(input.split_off(..size_of::<Self>())?.try_into().ok()?))
            }
        }
    )*};
}
numbers!(u8, u32, u64, f64);

impl Wire for bool {
    fn put(&self, out: &mut Vec<u8>) {
        out.push(u8::from(*self));
    }
    fn take(input: &mut &[u8]) -> Option<Self> {
        u8::take(input).filter(|&byte| byte <= 1).map(|byte| byte == 1)
    }
}

impl<T: Wire> Wire for Option<T> {
    fn put(&self, out: &mut Vec<u8>) {
        self.is_some().put(out);
        self.iter().for_each(|value| value.put(out));
    }
    fn take(input: &mut &[u8]) -> Option<Self> {
        if bool::take(input)? { T::take(input).map(Some) } else { Some(None) }
    }
}

impl Wire for Bytes {
    fn put(&self, out: &mut Vec<u8>) {
        (self.0.len() as u32).put(out);
        out.extend_from_slice(&self.0);
    }
    fn take(input: &mut &[u8]) -> Option<Self> {
        let length = u32::take(input)? as usize;
        Some(Self(input.split_off(..length)?.to_vec()))
    }
}

impl Wire for String {
    fn put(&self, out: &mut Vec<u8>) {
        Bytes(self.as_bytes().to_vec()).put(out);
    }
    fn take(input: &mut &[u8]) -> Option<Self> {
        String::from_utf8(Bytes::take(input)?.0).ok()
    }
}

impl<T: Wire> Wire for Vec<T> {
    fn put(&self, out: &mut Vec<u8>) {
        (self.len() as u32).put(out);
        self.iter().for_each(|item| item.put(out));
    }
    fn take(input: &mut &[u8]) -> Option<Self> {
        (0..u32::take(input)?).map(|_| T::take(input)).collect()
    }
}

impl Wire for [u32; 3] {
    fn put(&self, out: &mut Vec<u8>) {
        self.iter().for_each(|item| item.put(out));
    }
    fn take(input: &mut &[u8]) -> Option<Self> {
        Some([u32::take(input)?, u32::take(input)?, u32::take(input)?])
    }
}

/// Declares a struct or an enum together with its encoding. A variant is sent as its position, then its fields.
macro_rules! message {
    ($(#[$doc:meta])* struct $name:ident { $($field:ident: $type:ty),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq)]
        pub struct $name { $(pub $field: $type),* }

        impl Wire for $name {
            fn put(&self, out: &mut Vec<u8>) {
                $(self.$field.put(out);)*
            }
            fn take(input: &mut &[u8]) -> Option<Self> {
                Some(Self { $($field: Wire::take(input)?),* })
            }
        }
    };
    ($(#[$doc:meta])* enum $name:ident {
        $($(#[$about:meta])* $variant:ident $({ $($field:ident: $type:ty),* })?),* $(,)?
    }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq)]
        pub enum $name { $($(#[$about])* $variant $({ $($field: $type),* })?),* }

        const _: () = {
            #[repr(u8)]
            enum Tag { $($variant),* }

            impl Wire for $name {
                fn put(&self, out: &mut Vec<u8>) {
                    match self {
                        $(Self::$variant $({ $($field),* })? => {
                            out.push(Tag::$variant as u8);
                            $($($field.put(out);)*)?
                        })*
                    }
                }
                fn take(input: &mut &[u8]) -> Option<Self> {
                    match u8::take(input)? {
                        $(tag if tag == Tag::$variant as u8 => {
                            Some(Self::$variant $({ $($field: Wire::take(input)?),* })?)
                        })*
                        _ => None,
                    }
                }
            }
        };
    };
}
pub(super) use message;

/// Writes one frame with one system call.
pub fn send(mut channel: impl Write, message: &impl Wire) -> io::Result<()> {
    let mut frame = Vec::with_capacity(256);
    frame.extend_from_slice(&[0; 4]);
    message.put(&mut frame);
    let length = (frame.len() - 4) as u32;
    frame[..4].copy_from_slice(&length.to_le_bytes());
    channel.write_all(&frame)
}

/// Reads one frame.
pub fn receive<T: Wire>(mut channel: impl Read) -> io::Result<T> {
    let mut length = [0; 4];
    channel.read_exact(&mut length)?;
    let length = u32::from_le_bytes(length) as usize;
    if length > MAX_FRAME_BYTES {
        return Err(io::ErrorKind::InvalidData.into());
    }
    let mut frame = vec![0; length];
    channel.read_exact(&mut frame)?;
    let mut rest = frame.as_slice();
    T::take(&mut rest).filter(|_| rest.is_empty()).ok_or_else(|| io::ErrorKind::InvalidData.into())
}
