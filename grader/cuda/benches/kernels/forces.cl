// One naive force evaluation. forces.cu is the same code in CUDA.
kernel void forces(global const float4* bodies, global float4* out, int n) {
  int i = get_global_id(0);
  if (i >= n) return;
  float4 me = bodies[i];
  float ax = 0, ay = 0, az = 0;
  for (int j = 0; j < n; j++) {
    float4 other = bodies[j];
    float dx = other.x - me.x, dy = other.y - me.y, dz = other.z - me.z;
    float squared = dx * dx + dy * dy + dz * dz + 0.01f;
    float pull = other.w / (squared * sqrt(squared));
    ax += pull * dx, ay += pull * dy, az += pull * dz;
  }
  out[i] = (float4)(ax, ay, az, 0);
}
