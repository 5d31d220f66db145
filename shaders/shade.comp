#version 450
#include "pixel.glsl"

void main() {
    Pixel pixel;
    if (!readPixel(pixel)) return;
    vec3 light = shadeSky(normalize(pixel.position));
    if (pixel.isGround) {
        float sun = HAS_SHADOWS ? imageLoad(sunlightImage, pixel.index).r : 1.0;
        light = shadeGround(pixel.position, pixel.centre, sun);
    }
    if (HAS_AIR) {
        imageStore(radianceImage, pixel.index, vec4(light, 1.0));
    } else {
        imageStore(colorImage, pixel.index, develop(light, pixel.centre));
    }
}
