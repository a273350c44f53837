// Many images on the GPU. README.md has the definition and the tasks.

// Writes the edge strength of one pixel of one image. Pixel (x, y) is at y * width + x.
// gpu.rs starts a two-dimensional grid that covers the image, and usually reaches past its edges.
extern "C" __global__ void sobel(const unsigned char* input, unsigned char* output, int width, int height) {
    // TODO: your kernel from the Sobel lab fits here.
}
