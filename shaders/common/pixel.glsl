// For passes that have one invocation for each pixel.
#ifndef COMMON_PIXEL_GLSL
#define COMMON_PIXEL_GLSL

#include "common/frame.glsl"

layout(local_size_x = WORKGROUP_WIDTH, local_size_y = WORKGROUP_HEIGHT) in;

ivec2 thisPixel() {
    return ivec2(gl_GlobalInvocationID.xy);
}

// Workgroups at the right and the bottom reach past the frame.
bool isInFrame(ivec2 pixel) {
    return all(lessThan(vec2(pixel), camera.sizePx));
}

vec2 centreOf(ivec2 pixel) {
    return vec2(pixel) + 0.5;
}

#endif
