extern "C" __global__ void walk(const float* in, float* out, int stride) {
    __shared__ float tile[1056];
    int t = threadIdx.x, i = t * stride;
    float x = in[i];
    tile[i] = x;
    __syncwarp();
    if (i % 4 == 0)
        out[t] = tile[i];
    else
        out[t + 32] = in[t];
}
