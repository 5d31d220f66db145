// What lies behind the air where there is no ground.
#ifndef SHADE_SPACE_GLSL
#define SHADE_SPACE_GLSL

#include "common/frame.glsl"

// Far under the true value, and chosen by eye: it only has to burn out.
const float SUN_RADIANCE = 60.0;

vec3 shadeSpace(vec3 ray) {
    if (MODE != MODE_SHADED) return vec3(0.0);
    // What a pixel's width changes in the cosine, at the rim of the disc.
    float edge = camera.pixelAngle * sqrt(1.0 - look.sunCosRadius * look.sunCosRadius);
    float covered = smoothstep(-edge, edge, dot(ray, look.toSun) - look.sunCosRadius);
    return vec3(SUN_RADIANCE * covered);
}

#endif
