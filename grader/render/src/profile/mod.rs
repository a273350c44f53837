//! A profile in the terminal and on a page.

mod facts;
mod labs;
mod listing;
mod page;
mod warp_picture;

pub use labs::text;
pub use listing::write_listing;
pub use page::page;
pub(crate) use page::page_values;
