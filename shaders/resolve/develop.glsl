// The tone curve. Its numbers were chosen by eye.
#ifndef RESOLVE_DEVELOP_GLSL
#define RESOLVE_DEVELOP_GLSL

#include "common/dither.glsl"
#include "common/srgb.glsl"

const vec3 LUMINANCE = vec3(0.2126, 0.7152, 0.0722);
const float MIDDLE_GREY = 0.18;
const float CONTRAST = 0.2;
// The luminance at which the shoulder begins.
const float KNEE = 0.35;

// Bends luminance so that it never reaches 1, and keeps as much of the hue as then fits.
vec3 shoulder(vec3 light) {
    float luminance = dot(light, LUMINANCE);
    if (luminance <= KNEE) return light;
    float overKnee = (luminance - KNEE) / (1.0 - KNEE);
    float shown = 1.0 - (1.0 - KNEE) * pow(1.0 + 3.0 * overKnee, -1.0 / 3.0);
    vec3 tint = (light / luminance - 1.0) * shown;
    float overflow = max(tint.r, max(tint.g, tint.b)) / (1.0 - shown);
    return shown + tint / max(overflow, 1.0);
}

vec3 develop(vec3 light, ivec2 pixel) {
    vec3 exposed = max(light * look.exposure, 0.0);
    vec3 contrasty = exposed * pow(dot(exposed, LUMINANCE) / MIDDLE_GREY + 0.2, CONTRAST);
    return encodeSrgb(shoulder(contrasty)) + dither(pixel);
}

#endif
