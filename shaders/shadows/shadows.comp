#version 450
// How much of the sun each pixel of ground sees.

#include "common/depth.glsl"
#include "shade/surface.glsl"
#include "shadows/march.glsl"

layout(binding = SUNLIGHT_BINDING, r32f) uniform writeonly image2D sunlightImage;

void main() {
    ivec2 pixel = thisPixel();
    if (!isInFrame(pixel)) return;
    Seen seen = seenAt(pixel);
    if (seen.isGround) imageStore(sunlightImage, pixel, vec4(sunlight(visibleSurfaceAt(seen.position).position, true, vec3(0.0))));
}
