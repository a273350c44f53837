//! The results of `parlab bench`.

pub mod plots;
pub mod table;
