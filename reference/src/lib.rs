//! What is right in each parlab lab: inputs, oracles, float comparison and data formats.
