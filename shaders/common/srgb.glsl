// Between linear light and the codes of pictures.
#ifndef COMMON_SRGB_GLSL
#define COMMON_SRGB_GLSL

vec3 encodeSrgb(vec3 linear) {
    vec3 curved = 1.055 * pow(linear, vec3(1.0 / 2.4)) - 0.055;
    return mix(12.92 * linear, curved, greaterThan(linear, vec3(0.0031308)));
}

vec3 decodeSrgb(vec3 code) {
    vec3 curved = pow((code + 0.055) / 1.055, vec3(2.4));
    return mix(code / 12.92, curved, greaterThan(code, vec3(0.04045)));
}

#endif
