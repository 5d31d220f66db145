#version 450
// Tints the grey picture by how many triangles cover each pixel.

#include "common/pixel.glsl"
#include "shade/classes.glsl"

layout(binding = OVERDRAW_BINDING, rgba8) uniform readonly image2D countImage;
layout(binding = PICTURE_BINDING, rgba8) uniform image2D pictureImage;

void main() {
    ivec2 pixel = thisPixel();
    if (!isInFrame(pixel)) return;
    float count = round(imageLoad(countImage, pixel).r * 255.0);
    vec3 grey = imageLoad(pictureImage, pixel).rgb;
    imageStore(pictureImage, pixel, vec4(grey * classColor(count - 1.0), 1.0));
}
