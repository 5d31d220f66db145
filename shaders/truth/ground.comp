#version 450
// The normal and the label of the terrain, or of the sky.

#include "common/depth.glsl"
#include "shade/debug_views.glsl"
#include "shade/find_surface.glsl"

layout(binding = TRUTH_BINDING, rgba32f) uniform writeonly image2D truthImage;

void main() {
    ivec2 pixel = thisPixel();
    if (!isInFrame(pixel)) return;
    Seen seen = seenAt(pixel);
    vec4 truth = vec4(0.0, 0.0, 0.0, LABEL_SKY);
    if (seen.isGround) {
        Surface surface = surfaceAt(seen.position);
        bool isVoid = HAS_VOIDS && unmeasuredShareAt(surface) > 0.5;
        truth = vec4(normalOf(surface, 1.0) * localFrame(surface.up), isVoid ? LABEL_VOID : LABEL_GROUND);
    }
    imageStore(truthImage, pixel, truth);
}
