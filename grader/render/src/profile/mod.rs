//! A profile in the terminal and on a page.

mod facts;
mod listing;
mod page;
mod warp_picture;

pub use listing::write_listing;
pub use page::page;
pub(crate) use page::page_values;
