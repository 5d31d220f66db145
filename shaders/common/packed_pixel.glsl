// A pixel in one word, with x in the low half and y in the high half.
#ifndef COMMON_PACKED_PIXEL_GLSL
#define COMMON_PACKED_PIXEL_GLSL

uint packPixel(ivec2 pixel) {
    return uint(pixel.x | (pixel.y << 16));
}

ivec2 unpackPixel(uint bits) {
    return ivec2(bits & 0xFFFFu, bits >> 16);
}

#endif
