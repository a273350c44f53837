//! A warp-level PTX simulator that finds what a card hides.
