#version 450
// Zeroes the depth. On GPUs that are built to compute, this is many times faster than the clear command.

#include "common/pixel.glsl"
#include "raster/piece_list.glsl"

void main() {
    ivec2 pixel = thisPixel();
    if (isInFrame(pixel)) imageStore(depthImage, pixel, uvec4(0u));
    // The first frame always clears, and finds the list as new memory.
    if (pixel == ivec2(0)) pieceCounts[camera.parity] = 0u;
}
