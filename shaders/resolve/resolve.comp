#version 450
// From light to the picture's 8-bit sRGB.

#include "common/pixel.glsl"
#include "resolve/develop.glsl"

layout(binding = RADIANCE_BINDING, rgba16f) uniform readonly image2D radianceImage;
layout(binding = PICTURE_BINDING, rgba8) uniform writeonly image2D pictureImage;

void main() {
    ivec2 pixel = thisPixel();
    if (!isInFrame(pixel)) return;
    vec3 light = imageLoad(radianceImage, pixel).rgb;
    imageStore(pictureImage, pixel, vec4(develop(light, pixel), 1.0));
}
