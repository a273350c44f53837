// N bodies on the GPU. README.md has the definition and the tasks.
//
// The grader compiles this file twice: with `Real` as `float`, and as `double`.
// Body i has position[3 * i], position[3 * i + 1] and position[3 * i + 2], and likewise its velocity.
// gpu.rs starts at least n threads for each kernel, in blocks of 256.

// Updates one body's velocity from the pull of all the bodies.
extern "C" __global__ void kick(const Real* mass, const Real* position, Real* velocity, int n, Real dt, Real eps) {
    // TODO
}

// Moves one body with its new velocity.
extern "C" __global__ void drift(Real* position, const Real* velocity, int n, Real dt) {
    // TODO
}
