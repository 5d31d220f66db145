#version 450
// Looks each pixel's brightness up in a strip of inks, and darkens it where it differs from its neighbours.

#define READS_NEIGHBOURS
#include "user/pass.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

float brightnessAt(ivec2 pixel) {
    return dot(texelFetch(before, clamp(pixel, ivec2(0), camera.sizePx - 1), 0).rgb, vec3(0.3, 0.59, 0.11));
}

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (!isInFrame(pixel)) return;
    float own = brightnessAt(pixel);
    float edge = length(vec2(brightnessAt(pixel + ivec2(1, 0)), brightnessAt(pixel + ivec2(0, 1))) - own);
    vec3 ink = texture(inks, vec2(clamp(own, 0.02, 0.98), 0.5)).rgb;
    imageStore(picture, pixel, vec4(ink * max(1.0 - params.outline * edge, 0.0), 1.0));
}
