#version 450
// The light that leaves the ground, or space, towards each pixel.

#include "common/depth.glsl"
#include "shade/lighting.glsl"
#include "shade/space.glsl"

layout(binding = SUNLIGHT_BINDING, r32f) uniform readonly image2D sunlightImage;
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
    vec3 light;
    if (seen.isGround) {
        float sun = HAS_SHADOWS ? imageLoad(sunlightImage, pixel).r : 1.0;
        light = shadeGround(seen.position, centreOf(pixel), sun);
    } else {
        light = shadeSpace(normalize(seen.position));
    }
    imageStore(shadedImage, pixel, vec4(light, 1.0));
}
