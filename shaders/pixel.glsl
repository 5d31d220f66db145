// What the compute passes share: one invocation a pixel, working from depth.

#include "lighting.glsl"

layout(local_size_x = WORKGROUP_SIDE, local_size_y = WORKGROUP_SIDE) in;

layout(set = 0, binding = 7) uniform sampler2D depthImage;
layout(set = 0, binding = 8, r32f) uniform image2D sunlightImage;
layout(set = 0, binding = 9, rgba16f) uniform image2D radianceImage;
layout(set = 0, binding = 10, rgba8) uniform writeonly image2D colorImage;

struct Pixel {
    ivec2 index;
    vec2 centre;
    bool isGround;
    vec3 position; // For the sky, any point on its ray.
};

// False for an invocation past the edge of the frame.
bool readPixel(out Pixel pixel) {
    pixel.index = ivec2(gl_GlobalInvocationID.xy);
    pixel.centre = vec2(pixel.index) + 0.5;
    if (any(greaterThan(pixel.centre, camera.sizePx))) return false;
    float depth = texelFetch(depthImage, pixel.index, 0).r;
    pixel.isGround = depth > camera.skyDepth;
    pixel.position = rayThrough(pixel.centre) * (pixel.isGround ? camera.metresByDepth / depth : 1.0);
    return true;
}
