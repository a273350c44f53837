//! Labs whose input is many items that do not depend on each other.

use crate::Values;

/// A lab whose input can be cut anywhere between two items, so that any amount of data can be streamed through it.
///
/// [`Problem::import`](crate::Problem::import) reads one item, as a batch of one.
pub trait Batches: Sync {
    /// What an item is called, and what several are.
    fn item_names(&self) -> (&'static str, &'static str);

    /// How many items a batch holds.
    fn count(&self, inputs: &Values) -> usize;

    /// The bytes that a file will take once it is imported, read from its header alone; 0 if that is unreadable.
    fn imported_bytes(&self, file: &[u8]) -> usize;

    /// The extensions of formats that keep a result exactly, the usual one first.
    fn exact_extensions(&self) -> &'static [&'static str];

    /// Batches of one, as one batch.
    fn join(&self, items: &[&Values]) -> Values;

    /// The outputs of a batch, for each of its items.
    fn split(&self, inputs: &Values, outputs: &Values) -> Vec<Values>;

    /// How often each value occurs in some outputs. The histograms of items add up.
    fn histogram(&self, outputs: &Values) -> Vec<u64>;
}
