#version 450
// From light to the picture's 8-bit sRGB.

#include "common/depth.glsl"
#include "resolve/develop.glsl"
#include "shade/layers.glsl"

layout(binding = RADIANCE_BINDING, rgba16f) uniform readonly image2D radianceImage;
layout(binding = PICTURE_BINDING, rgba8) uniform writeonly image2D pictureImage;

void main() {
    ivec2 pixel = thisPixel();
    if (!isInFrame(pixel)) return;
    vec3 color = develop(imageLoad(radianceImage, pixel).rgb, pixel);
    if (HAS_UNLIT_LAYERS) {
        Seen seen = seenAt(pixel);
        if (seen.isGround) color = withUnlitLayers(color, surfaceAt(seen.position));
    }
    imageStore(pictureImage, pixel, vec4(color, 1.0));
}
