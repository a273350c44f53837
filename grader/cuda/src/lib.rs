//! Compiles CUDA kernels and runs them on a card or on the simulator.
