#version 450
#include "pixel.glsl"

void main() {
    Pixel pixel;
    if (!readPixel(pixel)) return;
    vec3 light = shadeSky(normalize(pixel.position));
    if (pixel.isGround) {
        float sun = MODE == SHADED && look.shadows != 0 ? imageLoad(sunlightImage, pixel.index).r : 1.0;
        light = shadeGround(pixel.position, pixel.centre, sun);
    }
    if (hasAir()) {
        imageStore(radianceImage, pixel.index, vec4(light, 1.0));
    } else {
        imageStore(colorImage, pixel.index, develop(light, pixel.centre));
    }
}
