// What a pixel shows, from the depth that the terrain pass left.
#ifndef COMMON_DEPTH_GLSL
#define COMMON_DEPTH_GLSL

#include "common/pixel.glsl"

layout(binding = DEPTH_BINDING) uniform sampler2D depthImage;

struct Seen {
    bool isGround;
    vec3 position; // For the sky, any point on its ray.
};

Seen seenAt(ivec2 pixel) {
    float depth = texelFetch(depthImage, pixel, 0).r;
    bool isGround = depth > camera.skyDepth;
    float alongAxisM = isGround ? camera.metresByDepth / depth : 1.0;
    return Seen(isGround, rayThrough(centreOf(pixel)) * alongAxisM);
}

#endif
