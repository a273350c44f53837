//! The files that users bring.

pub mod bodies;
pub mod image;
pub mod npy;
pub mod sequence_file;
pub mod sparse;
pub mod table;
pub mod text;
