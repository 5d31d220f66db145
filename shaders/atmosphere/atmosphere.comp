#version 450
// Veils each pixel with the air in front of it.

#include "atmosphere/march.glsl"
#include "common/depth.glsl"

layout(binding = RADIANCE_BINDING, rgba16f) uniform image2D radianceImage;

void main() {
    ivec2 pixel = thisPixel();
    if (!isInFrame(pixel)) return;
    Seen seen = seenAt(pixel);
    float distanceM = seen.isGround ? length(seen.position) : -1.0;
    vec3 light = throughAir(imageLoad(radianceImage, pixel).rgb, normalize(seen.position), distanceM);
    imageStore(radianceImage, pixel, vec4(light, 1.0));
}
