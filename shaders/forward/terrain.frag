#version 450
// Shades in the fragment shader. The debug views that need to know their patch come this way too.

#include "shade/lighting.glsl"
#include "shadows/march.glsl"
#include "terrain/patch.glsl"

layout(location = 0) in vec3 position;
layout(location = 1) in vec2 onGrid;
layout(location = 2) in float morph;
layout(location = 0) out vec4 outLight;

// How much of the pixel is covered by lines where any of the three values is a whole number.
float gridLines(vec3 values, float widthPx) {
    vec3 awayPx = abs(values - round(values)) / max(fwidth(values), 1e-6);
    return clamp(widthPx / 2.0 + 0.5 - min(awayPx.x, min(awayPx.y, awayPx.z)), 0.0, 1.0);
}

// White, unless the view colours patches.
vec3 patchTint() {
    vec3 lodColor = distinctColor(patchData.lodMorphData.x);
    if (MODE == MODE_WIREFRAME) {
        float edges = gridLines(vec3(onGrid, onGrid.x - onGrid.y), 0.8);
        return mix(vec3(0.12), lodColor * 1.2, edges);
    }
    vec2 inPatch = onGrid / float(camera.grid);
    float border = 1.0 - 0.8 * gridLines(inPatch.xyy, 1.2);
    if (MODE == MODE_LOD) return lodColor * border;
    if (MODE == MODE_MORPH) return mix(vec3(0.15, 0.35, 0.9), vec3(1.0, 0.55, 0.1), morph) * border;
    if (MODE == MODE_QUADRANTS) {
        // Whole patches are grey, and each quadrant that is drawn alone has its colour.
        if (patchData.lodMorphData.w == float(ALL_QUADRANTS)) return vec3(0.6) * border;
        float quadrant = float(inPatch.x > 0.5) + 2.0 * float(inPatch.y > 0.5);
        return distinctColor(quadrant * 0.65) * border;
    }
    return vec3(1.0);
}

void main() {
    float sunSeen = HAS_SHADOWS ? sunlight(position) : 1.0;
    outLight = vec4(shadeGround(position, gl_FragCoord.xy, sunSeen) * patchTint(), 1.0);
}
