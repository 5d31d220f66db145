// How much of the sky the terrain hides. Coarser tiles stand in for the ground farther away, so it takes no marching.
#ifndef SHADE_OCCLUSION_GLSL
#define SHADE_OCCLUSION_GLSL

#include "shade/surface.glsl"

// Every second tile level is one ring round the pixel, and four times as wide as the last.
const int OCCLUSION_RINGS = 3;
// A ring misses the peaks between its samples, so its slopes count for more. It was chosen by eye.
const float OCCLUSION_GAIN = 1.6;
// No tile is coarser than a root, but a plane's has room for one more ring. Any wider, and a peak would cast four spots.
const int WIDEST_RING_LEVEL = HAS_EDGES ? -2 : 0;

// A tile shades from its own level to one and a half beyond. The occlusion that it keeps is that of the middle.
const float MIDDLE_OF_USE = 0.75;

// The mean height of the two sides of a ring, along u and along v.
vec2 ringInTile(TilePoint point) {
    Cross ring = crossAt(point);
    return ring.centreM + (ring.aheadM + ring.behindM) / 2.0;
}

// It narrows at the map's edges.
vec2 ringInRoot(TilePoint point, float radiusCells) {
    vec2 atCells = point.cell - float(TILE_APRON) + point.share;
    vec2 extentCells = vec2(camera.extentLattice) * powerOfTwo(TILE_BITS - LATTICE_BITS);
    vec2 reach = clamp(min(atCells, extentCells - atCells), 0.0, radiusCells);
    float alongU = riseInTile(point, vec2(reach.x, 0.0)) + riseInTile(point, vec2(-reach.x, 0.0));
    float alongV = riseInTile(point, vec2(0.0, reach.y)) + riseInTile(point, vec2(0.0, -reach.y));
    return vec2(alongU, alongV) / 2.0;
}

// The mean slope up to the ring, along u and along v. On an even slope, what one side hides the other frees.
vec2 slopesToRing(Surface surface, TilePoint point, int level) {
    vec2 ringM = level < 0 ? ringInRoot(point, powerOfTwo(-level)) : ringInTile(point);
    vec2 overPixelM = ringM - surface.riseM;
    vec2 stepsPerM = vec2(length(surface.gradients[0]), length(surface.gradients[1]));
    // Towards a pole, cells narrow to nothing.
    if (SHAPE == EQUIRECTANGULAR) stepsPerM.x = min(stepsPerM.x, stepsPerM.y);
    return overPixelM * camera.exaggeration * stepsPerM * powerOfTwo(level + TILE_BITS - LATTICE_BITS);
}

// From 0 on open ground towards 1 at the bottom of a pit.
// `ignoresFades` takes tiles as they will be once they have faded in, which suits light that is kept.
float occlusionAt(Surface surface, bool ignoresFades) {
    if (!HAS_OCCLUSION) return 0.0;
    // No ring is finer than those of the deepest tiles, so that a pixel's own occlusion matches what tiles keep.
    float finest = min(surface.level, float(look.deepestPossibleLevel) + MIDDLE_OF_USE) - 0.5;
    if (!HAS_DETAIL) finest = min(finest, float(look.deepestDataLevel + 1));
    vec2 steepest = vec2(0.0);
    vec2 sum = vec2(0.0);
    for (int ring = 0; ring < OCCLUSION_RINGS; ring++) {
        int level = 2 * (int(floor(finest / 2.0)) - ring);
        if (level < WIDEST_RING_LEVEL) break;
        // Rings fade in and out as the distance changes.
        float levelsUp = finest - float(level);
        float share = min(levelsUp, 1.0) * min(float(2 * OCCLUSION_RINGS) - levelsUp, 1.0);
        TilePoint point = findTile(surface.spot, max(level, 0));
        if (ignoresFades && point.heightSlot != NO_SLOT) point.weight = 1.0;
        if (point.weight == 0.0) continue;
        vec2 slopes = max(slopesToRing(surface, point, level), 0.0) * share * point.weight;
        steepest = max(steepest, slopes);
        sum += slopes;
    }
    vec2 horizon = mix(steepest, sum, 0.5) * OCCLUSION_GAIN;
    return dot(horizon * inversesqrt(1.0 + horizon * horizon), vec2(0.5));
}

#endif
