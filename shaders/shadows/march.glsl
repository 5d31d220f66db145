// Terrain shadows, by marching towards the sun over the height tiles.
//
// Steps grow with the distance marched, and each reads the level whose cells suit it. The march starts
// on the data, not on the mesh, so the mesh's error cannot shadow anything.
#ifndef SHADOWS_MARCH_GLSL
#define SHADOWS_MARCH_GLSL

#include "common/projection.glsl"
#include "common/tiles.glsl"

const int MOST_STEPS = 72, REFINEMENTS = 5;
// A level's cells are this share of the distance at which it is read.
const float CELLS_PER_DISTANCE = 1.0 / 48.0;
// The angle over which light fades: somewhat more than the sun's disc, which hides the steps.
const float PENUMBRA = 0.022;

// The angle by which the ray to the sun clears the ground `alongM` out. `topM` is how far it is over all terrain.
float clearance(vec3 start, float alongM, float finer, float finestLevel, out float topM) {
    vec3 position = start + look.toSun * alongM;
    Spot spot = locate(position);
    float riseM = riseOf(position);
    topM = riseM + camera.anchorHeightM * camera.exaggeration - look.highestM;
    if (SHAPE == PLANE && (any(equal(spot.lattice, ivec2(0))) || any(equal(spot.lattice, camera.extentLattice)))) {
        topM = 1.0;
        return 1.0;
    }
    float level = min(log2(camera.rootSizeM / (alongM * CELLS_PER_DISTANCE)) - float(TILE_BITS) + finer, finestLevel);
    return (riseM - shadedRiseAt(spot, level) * camera.exaggeration) / alongM;
}

// Ground that lies far under the ray takes a long way to rise to it, so the next step may be longer.
float stepGrowth(float clearance) {
    return 1.0 + clamp(1.25 * clearance, 0.15, 0.8);
}

// From 0 in full shadow to 1.
float sunlight(vec3 position) {
    float level = shadingLevel(length(position));
    vec3 up = upAt(position);
    float sunHeight = dot(up, look.toSun);
    // Far round the night side nothing is lit; high peaks are until well past the terminator.
    if (sunHeight < -0.2) return 0.0;
    float groundM = shadedRiseAt(locate(position), level) * camera.exaggeration;
    vec3 start = position + up * (groundM - riseOf(position));

    float alongM = 1.5 * camera.rootSizeM * exp2(-float(TILE_BITS) - min(level, float(camera.deepestTileLevel) + 0.5));
    float firstM = alongM, least = 1.0, leastAtM = alongM, topM = -1.0;
    for (int count = 0; count < MOST_STEPS && least > -PENUMBRA && (topM < 0.0 || sunHeight < 0.0); count++) {
        float found = clearance(start, alongM, 0.0, level, topM);
        if (found < least) {
            least = found;
            leastAtM = alongM;
        }
        alongM *= stepGrowth(found);
        sunHeight = SHAPE == PLANE ? abs(sunHeight) : dot(upAt(start + look.toSun * alongM), look.toSun);
    }
    // A crest lies between two steps; close in on it, in finer levels, while that can still change the light.
    float spread = stepGrowth(least);
    for (int count = 0; count < REFINEMENTS && least > -PENUMBRA && least < PENUMBRA / 2.0 + 0.15 * exp2(-float(count)); count++) {
        spread = sqrt(spread);
        vec2 tries = max(leastAtM * vec2(1.0 / spread, spread), firstM);
        float finer = 0.6 * float(count + 1);
        vec2 found = vec2(clearance(start, tries.x, finer, level, topM), clearance(start, tries.y, finer, level, topM));
        if (min(found.x, found.y) < least) {
            least = min(found.x, found.y);
            leastAtM = found.x < found.y ? tries.x : tries.y;
        }
    }
    return smoothstep(-PENUMBRA / 2.0, PENUMBRA / 2.0, least);
}

#endif
