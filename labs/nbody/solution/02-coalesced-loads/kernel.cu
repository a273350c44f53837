// Coalesced loads: a rung that looks clever and gains next to nothing.
//
// Changed: `pack` puts each body into one aligned structure, so that it takes one wide load instead of four
// narrow ones, and neighbouring threads load neighbouring bytes.
// Limit relieved: memory traffic, which was never the limit. A step moves some 50 bytes a body and does 20 N
// operations on it, which puts it far to the right on the roofline, under the flat roof. And in the inner loop
// a whole warp reads the same body, which the cache serves in one go however the bodies are laid out.

struct __align__(16) Body {
    Real x, y, z, mass;
};

extern "C" __global__ void pack(const Real* mass, const Real* position, Body* bodies, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) bodies[i] = Body{position[3 * i], position[3 * i + 1], position[3 * i + 2], mass[i]};
}

extern "C" __global__ void kick(const Body* bodies, Real* velocity, int n, Real dt, Real eps) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    Body mine = bodies[i];
    Real ax = 0, ay = 0, az = 0;
    for (int j = 0; j < n; j++) {
        Body other = bodies[j];
        Real dx = other.x - mine.x, dy = other.y - mine.y, dz = other.z - mine.z;
        Real r2 = eps * eps + dx * dx + dy * dy + dz * dz;
        Real weight = other.mass / (r2 * sqrt(r2));
        ax += dx * weight;
        ay += dy * weight;
        az += dz * weight;
    }
    velocity[3 * i] += ax * dt;
    velocity[3 * i + 1] += ay * dt;
    velocity[3 * i + 2] += az * dt;
}

extern "C" __global__ void drift(Real* position, const Real* velocity, int n, Real dt) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    for (int axis = 0; axis < 3; axis++) position[3 * i + axis] += velocity[3 * i + axis] * dt;
}
