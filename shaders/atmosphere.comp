#version 450
#include "pixel.glsl"

void main() {
    Pixel pixel;
    if (!readPixel(pixel)) return;
    float distanceM = pixel.isGround ? length(pixel.position) : -1.0;
    vec3 light = throughAir(imageLoad(radianceImage, pixel.index).rgb, normalize(pixel.position), distanceM);
    imageStore(colorImage, pixel.index, develop(light, pixel.centre));
}
