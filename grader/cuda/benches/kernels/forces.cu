// One naive force evaluation. forces.cl is the same code in OpenCL.
__global__ void forces(const float4* bodies, float4* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float4 me = bodies[i];
  float ax = 0, ay = 0, az = 0;
  for (int j = 0; j < n; j++) {
    float4 other = bodies[j];
    float dx = other.x - me.x, dy = other.y - me.y, dz = other.z - me.z;
    float squared = dx * dx + dy * dy + dz * dz + 0.01f;
    float pull = other.w / (squared * sqrtf(squared));
    ax += pull * dx, ay += pull * dy, az += pull * dz;
  }
  out[i] = make_float4(ax, ay, az, 0);
}
