//! NVIDIA's driver: loading it, calling it, and finding its cards.

mod call;
mod discover;
mod error;
mod system;

pub(crate) use call::{DriverResult, call, describe, explain, fetch, is_listed};
pub(crate) use discover::{count_cards, describe_card, load_driver, open_error};
pub use error::OpenError;
pub(crate) use system::cards_on_bus;
