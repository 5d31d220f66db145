// Noise against banding.
#ifndef COMMON_DITHER_GLSL
#define COMMON_DITHER_GLSL

#include "common/frame.glsl"
#include "common/noise.glsl"

// Under half a code either way. It goes by the place in the whole picture, so pieces match.
float dither(ivec2 pixel) {
    uvec2 inPicture = uvec2(pixel + camera.cornerPx);
    float noise = float(scramble(inPicture.x + scramble(inPicture.y))) * exp2(-32.0);
    return (noise - 0.5) * 0.98 / 255.0;
}

#endif
