#version 450
// The light that leaves the ground, or space, towards each pixel.

#include "common/depth.glsl"
#include "shade/lighting.glsl"
#include "shade/space.glsl"

// A debug view gives final colours, so it goes straight to the picture.
#ifdef TO_PICTURE
layout(binding = RADIANCE_BINDING, rgba8) uniform writeonly image2D shadedImage;
#else
layout(binding = RADIANCE_BINDING, rgba16f) uniform writeonly image2D shadedImage;
#endif

void main() {
    ivec2 pixel = thisPixel();
    if (!isInFrame(pixel)) return;
    Seen seen = seenAt(pixel);
#ifdef TO_PICTURE
    // With no call to the shading, this form is far smaller, and compiles in a fraction of the time.
    vec3 light = seen.isGround ? debugColor(surfaceAt(seen.position), centreOf(pixel)) : vec3(0.0);
#else
    vec3 light = seen.isGround ? shadeGround(seen.position, centreOf(pixel)) : shadeSpace(normalize(seen.position));
#endif
    imageStore(shadedImage, pixel, vec4(light, 1.0));
}

#include "shade/hook_section.glsl"
