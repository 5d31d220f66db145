#version 450
// Shades in the fragment shader. The debug views that need to know their patch come this way too.

#include "shade/lighting.glsl"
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

// How much of the pixel is covered by the edges of triangles.
float triangleEdges() {
    return gridLines(vec3(onGrid, onGrid.x - onGrid.y), 0.8);
}

// A triangle is half a cell, and the derivatives tell how much of a cell a pixel covers. That follows the morph.
vec3 triangleSizeTint() {
    float cellsPerPixel = abs(determinant(mat2(dFdx(onGrid), dFdy(onGrid))));
    float areaPx = 0.5 / max(cellsPerPixel, 1e-9);
    // Edges are left out where they would hide their triangles.
    float ink = 0.35 * smoothstep(16.0, 64.0, areaPx) * triangleEdges();
    return triangleColor(areaPx) * (1.0 - ink);
}

vec3 quadrantColor(vec2 inPatch) {
    if (patchData.lodMorphData.w == float(ALL_QUADRANTS)) return unpackColor(WHOLE_PATCH_COLOR);
    if (inPatch.y > 0.5) return unpackColor(inPatch.x > 0.5 ? NORTH_EAST_COLOR : NORTH_WEST_COLOR);
    return unpackColor(inPatch.x > 0.5 ? SOUTH_EAST_COLOR : SOUTH_WEST_COLOR);
}

// White, unless the view colours patches.
vec3 patchTint() {
    vec3 lodColor = distinctColor(patchData.lodMorphData.x);
    if (MODE == MODE_WIREFRAME) return mix(vec3(0.12), lodColor * 1.2, triangleEdges());
    if (MODE == MODE_TRIANGLES) return triangleSizeTint();
    vec2 inPatch = onGrid / float(camera.grid);
    float border = 1.0 - 0.8 * gridLines(inPatch.xyy, 1.2);
    if (MODE == MODE_LOD) return lodColor * border;
    if (MODE == MODE_MORPH) return mix(unpackColor(UNMORPHED_COLOR), unpackColor(MORPHED_COLOR), morph) * border;
    if (MODE == MODE_QUADRANTS) return quadrantColor(inPatch) * border;
    return vec3(1.0);
}

void main() {
    outLight = vec4(shadeGround(position, gl_FragCoord.xy) * patchTint(), 1.0);
}

#include "shade/hook_section.glsl"
