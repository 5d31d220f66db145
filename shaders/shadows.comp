#version 450
#include "pixel.glsl"

void main() {
    Pixel pixel;
    if (readPixel(pixel) && pixel.isGround) imageStore(sunlightImage, pixel.index, vec4(sunlight(pixel.position)));
}
