#version 450
// The forward path, and the debug views that need to know their patch.

#include "lighting.glsl"
#include "patch.glsl"

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 gridAndMorph;
layout(location = 0) out vec4 outColor;

float gridLines(vec3 value, float widthPx) {
    vec3 awayPx = abs(value - round(value)) / max(fwidth(value), 1e-6);
    return clamp(widthPx / 2.0 + 0.5 - min(awayPx.x, min(awayPx.y, awayPx.z)), 0.0, 1.0);
}

vec3 patchColor() {
    vec2 onGrid = gridAndMorph.xy, inPatch = onGrid / float(camera.grid);
    vec3 lodColor = distinctColor(patchData.lodMorphData.x);
    float border = 1.0 - 0.8 * gridLines(inPatch.xyy, 1.2);
    if (MODE == WIREFRAME) return mix(vec3(0.12), lodColor * 1.2, gridLines(vec3(onGrid, onGrid.x - onGrid.y), 0.8));
    if (MODE == LOD) return lodColor * border;
    if (MODE == MORPH) return mix(vec3(0.15, 0.35, 0.9), vec3(1.0, 0.55, 0.1), gridAndMorph.z) * border;
    // Whole patches are grey, and each quadrant that is drawn alone has its colour.
    float quadrant = float(inPatch.x > 0.5) + 2.0 * float(inPatch.y > 0.5);
    return (patchData.lodMorphData.w == 15.0 ? vec3(0.6) : distinctColor(quadrant * 0.65)) * border;
}

void main() {
    float sun = HAS_SHADOWS ? sunlight(position) : 1.0;
    vec3 light = shadeGround(position, gl_FragCoord.xy, sun);
    if (MODE >= WIREFRAME && MODE <= QUADRANTS) light *= patchColor();
    if (HAS_AIR) light = throughAir(light, normalize(position), length(position));
    outColor = develop(light, gl_FragCoord.xy);
}
