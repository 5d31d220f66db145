#version 450
// Labels the water.

#include "common/alpha.glsl"
#include "common/pixel.glsl"

layout(binding = RADIANCE_BINDING, rgba16f) uniform readonly image2D radianceImage;
layout(binding = TRUTH_BINDING, rgba32f) uniform image2D truthImage;

void main() {
    ivec2 pixel = thisPixel();
    if (!isInFrame(pixel) || !showsWater(imageLoad(radianceImage, pixel).a)) return;
    imageStore(truthImage, pixel, vec4(imageLoad(truthImage, pixel).xyz, LABEL_WATER));
}
