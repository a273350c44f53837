//! Places in the user's source, which operations, journals and race records all carry.

/// An index into a program's table of lines; 0 where the code is not the user's.
pub(crate) type Site = u32;
