// Every `view.mode` but "shaded". These give the pixel's final colour, not light.
#ifndef SHADE_DEBUG_VIEWS_GLSL
#define SHADE_DEBUG_VIEWS_GLSL

#include "shade/classes.glsl"
#include "shade/map_lines.glsl"

// One light, along east, north and up, and one albedo, as other renderers are compared by.
const vec3 LAMBERT_LIGHT = vec3(-0.48, 0.6, 0.64);
const float LAMBERT_ALBEDO = 0.6;

// Columns east, north and up.
mat3 localFrame(vec3 up) {
    vec3 east = SHAPE == PLANE ? vec3(1.0, 0.0, 0.0) : normalize(vec3(-up.y, up.x + 1e-20, 0.0));
    return mat3(east, cross(up, east), up);
}

// Each index is the golden angle further round the hues than the last.
vec3 distinctColor(float index) {
    return 0.55 + 0.4 * cos(2.4 * index + vec3(0.0, 2.1, 4.2));
}

// The level of the finest tile that shades a pixel, with tile edges in black and tiles still awaited in red stripes.
vec3 tileColor(Surface surface, vec2 pixel) {
    int wanted = min(int(surface.level), camera.deepestTileLevel);
    int level = wanted;
    while (level > 0 && findTile(surface.spot, level).weight == 0.0) level--;
    TilePoint point = findTile(surface.spot, level);
    bool isAwaited = level < wanted || point.weight < 1.0;
    bool isOnStripe = fract((pixel.x + pixel.y) / 12.0) < 0.3;
    if (isAwaited && isOnStripe) return vec3(0.9, 0.05, 0.05);

    vec2 across = (point.cell + point.share - float(TILE_APRON)) / float(1 << TILE_BITS);
    mat2 perPixel = transpose(surface.perPixel) * surface.gradients / float(LATTICE_SPAN >> level);
    float edge = max(lines(across.x, perPixel[0], 1.0), lines(across.y, perPixel[1], 1.0));
    return distinctColor(float(level)) * (1.0 - edge);
}

// From the middle of the frame.
vec2 pixelOf(vec3 position) {
    vec4 clip = camera.positionToClip * vec4(position, 1.0);
    return clip.xy / max(clip.w, 1e-6) * 0.5 * camera.sizePx;
}

// How far a pixel of the mesh would move if it were put on the data, which is what `profile/judge.rs` measures.
float meshErrorPx(Surface surface) {
    float dataRiseM = riseAt(surface.spot, int(surface.level), 0.0) * camera.exaggeration;
    vec3 onData = surface.position + surface.up * (dataRiseM - riseOf(surface.position));
    return distance(pixelOf(onData), pixelOf(surface.position));
}

// For some views this is only a grey, which `forward/terrain.frag` or `overdraw/tint.comp` then tints.
vec3 debugColor(Surface surface, vec2 pixel) {
    vec3 normal = normalOf(surface, look.normalStrength) * localFrame(surface.up);
    if (MODE == MODE_NORMALS) return normal * 0.5 + 0.5;
    float lambert = max(dot(normal, LAMBERT_LIGHT), 0.0);
    if (MODE == MODE_LAMBERT) return vec3(LAMBERT_ALBEDO * lambert);
    // The views that measure have faint relief, so that their classes stay apart.
    vec3 pale = vec3(0.7 + 0.3 * lambert);
    if (MODE == MODE_ERROR) return pale * errorColor(meshErrorPx(surface));
    if (MODE == MODE_TRIANGLES || MODE == MODE_OVERDRAW) return pale;
    vec3 grey = vec3(0.35 + 0.75 * lambert);
    if (MODE == MODE_TILES) return grey * tileColor(surface, pixel);
    return MODE == MODE_BOUNDS ? grey * 0.55 : grey;
}

#endif
