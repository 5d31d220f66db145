// How much of the sky the terrain hides. Coarser tiles stand in for the ground farther away, so it takes no marching.
#ifndef SHADE_OCCLUSION_GLSL
#define SHADE_OCCLUSION_GLSL

#include "shade/surface.glsl"

// Every second tile level is one ring round the pixel, and four times as wide as the last.
const int OCCLUSION_RINGS = 3;
// A ring misses the peaks between its samples, so its slopes count for more. It was chosen by eye.
const float OCCLUSION_GAIN = 1.6;

// The mean slope up to the ring, along u and along v. On an even slope, what one side hides the other frees.
vec2 slopesToRing(Surface surface, TilePoint point, int level) {
    Cross ring = crossAt(point);
    vec2 overPixelM = ring.centreM - surface.riseM + (ring.aheadM + ring.behindM) / 2.0;
    vec2 stepsPerM = vec2(length(surface.gradients[0]), length(surface.gradients[1]));
    // Towards a pole, cells narrow to nothing.
    if (SHAPE == EQUIRECTANGULAR) stepsPerM.x = min(stepsPerM.x, stepsPerM.y);
    return overPixelM * camera.exaggeration * stepsPerM * powerOfTwo(level + TILE_BITS - LATTICE_BITS);
}

// From 0 on open ground towards 1 at the bottom of a pit.
float occlusionAt(Surface surface) {
    if (!HAS_OCCLUSION) return 0.0;
    float finest = HAS_DETAIL ? surface.level - 0.5 : min(surface.level - 0.5, float(look.deepestDataLevel + 1));
    vec2 steepest = vec2(0.0);
    vec2 sum = vec2(0.0);
    for (int ring = 0; ring < OCCLUSION_RINGS; ring++) {
        int level = 2 * (int(floor(finest / 2.0)) - ring);
        if (level < 0) break;
        // Rings fade in and out as the distance changes.
        float levelsUp = finest - float(level);
        float share = min(levelsUp, 1.0) * min(float(2 * OCCLUSION_RINGS) - levelsUp, 1.0);
        TilePoint point = findTile(surface.spot, level);
        if (point.weight == 0.0) continue;
        vec2 slopes = max(slopesToRing(surface, point, level), 0.0) * share * point.weight;
        steepest = max(steepest, slopes);
        sum += slopes;
    }
    vec2 horizon = mix(steepest, sum, 0.5) * OCCLUSION_GAIN;
    return dot(horizon * inversesqrt(1.0 + horizon * horizon), vec2(0.5));
}

#endif
