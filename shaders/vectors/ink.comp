#version 450
// Paints the ink that the strokes left onto the picture.

#include "common/pixel.glsl"
#include "vectors/vectors.glsl"

layout(binding = PICTURE_BINDING, rgba8) uniform image2D pictureImage;

const vec3 RIM_COLOR = vec3(0.08);

void main() {
    ivec2 pixel = thisPixel();
    if (!isInFrame(pixel)) return;
    uint ink = imageLoad(inkImage, pixel).r;
    if (ink == 0u) return;
    vec4 color = unpackUnorm4x8(styles[(ink >> INK_VECTOR_SHIFT) % uint(MAX_VECTORS)].color);
    if ((ink & INK_IS_COLORED) == 0u) color.rgb = RIM_COLOR;
    color.a *= float(ink >> INK_COVERAGE_SHIFT) / 255.0;
    imageStore(pictureImage, pixel, paintedOver(imageLoad(pictureImage, pixel), color));
}
