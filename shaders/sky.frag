#version 450
#include "lighting.glsl"

layout(location = 0) out vec4 outColor;

void main() {
    vec3 ray = normalize(rayThrough(gl_FragCoord.xy)), light = shadeSky(ray);
    outColor = develop(HAS_AIR ? throughAir(light, ray, -1.0) : light, gl_FragCoord.xy);
}
