#version 450
// Veils each pixel's radiance with the air in front of it. Where nothing else reads the result, the resolve does this itself.

#include "atmosphere/veil.glsl"

layout(binding = RADIANCE_BINDING, rgba16f) uniform image2D radianceImage;

void main() {
    ivec2 pixel = thisPixel();
    if (!isInFrame(pixel)) return;
    vec4 behind = imageLoad(radianceImage, pixel);
    imageStore(radianceImage, pixel, vec4(throughAir(behind.rgb, seenAt(pixel)), behind.a));
}
