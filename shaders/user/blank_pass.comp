#version 450
// A `[[pass]]` that changes nothing. Copy it to start one of your own.

#define READS_NEIGHBOURS
#include "user/pass.glsl"

// Any size will do: there is an invocation for each pixel.
layout(local_size_x = 8, local_size_y = 8) in;

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (!isInFrame(pixel)) return;
    imageStore(radiance, pixel, texelFetch(before, pixel, 0));
}
