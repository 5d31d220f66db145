#version 450
// Adds the gathered light to each pixel of the ground, from one whole pattern of texels round it.

#include "bounce/pattern.glsl"
#include "common/depth.glsl"
#include "shade/find_surface.glsl"
#include "shade/hook.glsl"
#include "shade/material.glsl"

layout(binding = BOUNCE_BINDING, rgba16f) uniform readonly image2D bounceImage;
layout(binding = RADIANCE_BINDING, rgba16f) uniform image2D radianceImage;

// A texel whose distance differs by this many powers of two counts for half. It was chosen by eye.
const float OTHER_GROUND = 0.25;

vec3 bouncedOnto(ivec2 pixel, float distanceM) {
    ivec2 size = imageSize(bounceImage);
    // At the frame's edges the square moves in, so that it stays whole.
    vec2 corner = centreOf(pixel) / float(BOUNCE_TEXEL_PX) - float(PATTERN_SIDE) / 2.0;
    corner = clamp(corner, vec2(0.0), vec2(max(size - PATTERN_SIDE, 0)));
    vec4 sum = vec4(0.0);
    for (int y = 0; y <= PATTERN_SIDE; y++) {
        for (int x = 0; x <= PATTERN_SIDE; x++) {
            ivec2 texel = ivec2(corner) + ivec2(x, y);
            vec2 covered = min(vec2(texel + 1), corner + float(PATTERN_SIDE)) - max(vec2(texel), corner);
            vec4 gathered = imageLoad(bounceImage, min(texel, size - 1));
            float apart = (gathered.a - log2(distanceM)) / OTHER_GROUND;
            sum += covered.x * covered.y / (1.0 + apart * apart * apart * apart) * vec4(gathered.rgb, 1.0);
        }
    }
    return sum.rgb / max(sum.a, 1e-20);
}

void main() {
    ivec2 pixel = thisPixel();
    if (!isInFrame(pixel)) return;
    Seen seen = seenAt(pixel);
    if (!seen.isGround) return;
    vec3 bounced = bouncedOnto(pixel, length(seen.position));
    if (bounced == vec3(0.0)) return;
    Surface surface = surfaceAt(seen.position);
    vec3 albedo = withCustomMaterial(materialOf(surface).albedo, surface);
    imageStore(radianceImage, pixel, imageLoad(radianceImage, pixel) + vec4(albedo * bounced, 0.0));
}

#include "shade/hook_section.glsl"
