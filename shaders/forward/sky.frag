#version 450
// Fills the pixels that no patch has covered.

#include "shade/space.glsl"

layout(location = 0) out vec4 outLight;

void main() {
    outLight = vec4(shadeSpace(normalize(rayThrough(gl_FragCoord.xy))), 1.0);
}
