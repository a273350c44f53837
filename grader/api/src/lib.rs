//! All that a parlab solution imports.
