//! A lab's function as C, C++ and CUDA C++ declare it, and the header and stubs that follow from that.

mod declaration;
mod stubs;

pub use declaration::{HEADER, Interface, Parameter, Slot};
