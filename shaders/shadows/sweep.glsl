// What the two shaders that work out a tile's light share: their jobs, and the horizon along the sun's azimuth.
//
// Each level sweeps only a short stretch of its own heights, and takes all that lies beyond from its parent:
//
//   steps from the sample   1 .. 32        33 .. 64           65 and on
//   found by                tile_light     far_horizon        the parent's far horizon, whose steps are twice as long
//
// A horizon is the tangent of an elevation, so it holds however high the sun stands.
#ifndef SHADOWS_SWEEP_GLSL
#define SHADOWS_SWEEP_GLSL

#include "common/projection.glsl"
#include "shadows/crests.glsl"

layout(local_size_x = WORKGROUP_WIDTH, local_size_y = WORKGROUP_HEIGHT) in;

// It was chosen by eye. More steps keep distant shadows sharper, and cost in proportion.
const int NEAR_STEPS = 32;
const float TILE_CELLS = float(1 << TILE_BITS);

// Where no ground lies that way, and the most that half a float holds well.
const vec2 HORIZON_RANGE = vec2(-1.0, 100.0);

// `src/render/light_cache.rs` says what the members hold.
struct LightJob {
    vec3 toSun;
    int face;
    ivec2 tile;
    int level;
    uint heightSlot;
    uint lightSlot;
    uint parentHeightSlot;
    uint parentLightSlot;
};

layout(binding = LIGHT_JOBS_BINDING, std430) readonly buffer LightJobs {
    LightJob lightJobs[];
};

// Each texel is a `Horizon`, as two halves.
layout(binding = FAR_HORIZONS_BINDING, r32ui) uniform uimage2DArray farHorizons;

struct Horizon {
    float tangent;
    float nearness; // One cell of its level over the distance to its crest.
};

// From one sample of a tile towards the sun, along the ground. A step leads to the next row or column.
struct Sweep {
    Spot spot;
    vec3 position;
    vec3 up;
    mat2x3 gradients;
    float crestM; // Over the anchor, before exaggeration.
    vec3 step;
};

ivec3 texelInColumn(uint slot, ivec2 texel, int tileSide) {
    return ivec3(texel.x, texel.y + int(slot) % TILES_IN_A_LAYER * tileSide, int(slot) / TILES_IN_A_LAYER);
}

TilePoint atSample(uint heightSlot, ivec2 cell) {
    return TilePoint(heightSlot, NO_SLOT, vec2(cell + TILE_APRON), vec2(0.0), 1.0);
}

Sweep sweepFrom(LightJob job, ivec2 cell) {
    int cellShift = LATTICE_BITS - TILE_BITS - job.level;
    Sweep sweep;
    sweep.spot = Spot(job.face, min(((job.tile << TILE_BITS) + cell) << cellShift, camera.extentLattice), vec2(0.0));
    sweep.crestM = crestInTile(atSample(job.heightSlot, cell), vec2(0.0), job.level);
    sweep.position = positionOf(groundOffset(job.face, sweep.spot.lattice), sweep.crestM);
    sweep.up = upAt(sweep.position);
    sweep.gradients = latticeGradients(sweep.spot, sweep.up);
    vec3 way = job.toSun - sweep.up * dot(job.toSun, sweep.up);
    // Under a sun straight overhead, any way will do.
    if (dot(way, way) < 1e-10) way = sweep.gradients[1];
    vec2 cells = abs(way * sweep.gradients) * powerOfTwo(-cellShift);
    sweep.step = way / max(cells.x, cells.y);
    return sweep;
}

// Past the edge of a cube's face, the lattice runs another way. Returns false past the edge of a map.
bool findSpot(Sweep sweep, int steps, out Spot spot, out vec2 latticePerStep) {
    latticePerStep = sweep.step * sweep.gradients;
    vec2 moved = latticePerStep * float(steps);
    bvec2 isBefore = lessThan(moved, -vec2(sweep.spot.lattice) - 0.5);
    bvec2 isPast = greaterThan(moved, vec2(camera.extentLattice - sweep.spot.lattice) + 0.5);
    bool isOnFace = !isBefore.y && !isPast.y && (SHAPE == EQUIRECTANGULAR || !isBefore.x && !isPast.x);
    if (isOnFace) {
        spot = spotAfter(sweep.spot.face, sweep.spot.lattice, moved);
    } else if (SHAPE == CUBE) {
        vec3 position = sweep.position + sweep.step * float(steps);
        spot = locate(position);
        latticePerStep = sweep.step * latticeGradients(spot, upAt(position));
    }
    return isOnFace || SHAPE == CUBE;
}

// The higher of `horizon` and of the ground from one step to another. It goes a tile at a time.
Horizon sweepGround(Sweep sweep, int ownLevel, int steps, int lastSteps, Horizon horizon) {
    float stepM = length(sweep.step);
    float fallPerStep = SHAPE == PLANE ? 0.0 : stepM / (2.0 * camera.radiusM);
    float nearestSteps = 0.0;
    Spot spot;
    vec2 latticePerStep;
    while (steps <= lastSteps && findSpot(sweep, steps, spot, latticePerStep)) {
        int level = ownLevel;
        TilePoint point = findTile(spot, level);
        while (point.heightSlot == NO_SLOT && level > 0) point = findTile(spot, --level);
        float cellsPerLattice = powerOfTwo(level + TILE_BITS - LATTICE_BITS);
        vec2 perStep = latticePerStep * cellsPerLattice;
        vec2 at = point.cell + point.share - float(TILE_APRON);
        vec2 ahead = min(TILE_CELLS - at, vec2(camera.extentLattice - spot.lattice) * cellsPerLattice);
        vec2 stepsInTile = (mix(at, ahead, greaterThan(perStep, vec2(0.0))) + 0.01) / max(abs(perStep), 1e-6);
        int endSteps = steps + int(min(min(stepsInTile.x, stepsInTile.y), float(lastSteps - steps)));

        for (vec2 cells = vec2(0.0); steps <= endSteps; steps++, cells += perStep) {
            float riseM = (crestInTile(point, cells, level) - sweep.crestM) * camera.exaggeration;
            float tangent = riseM / (stepM * float(steps)) - fallPerStep * float(steps);
            if (tangent > horizon.tangent) nearestSteps = float(steps);
            horizon.tangent = max(horizon.tangent, tangent);
        }
    }
    if (nearestSteps > 0.0) horizon.nearness = cellM(float(ownLevel)) / (stepM * nearestSteps);
    return horizon;
}

// A tile's far horizon between its texels, from a height that may differ from theirs.
Horizon farHorizonAt(uint lightSlot, uint heightSlot, int level, ivec2 cell, float crestM) {
    vec2 sum = vec2(0.0);
    // A sample lies on a texel or halfway between two, each way.
    for (int corner = 0; corner < 4; corner++) {
        ivec2 texel = (cell + ivec2(corner & 1, corner >> 1)) >> 1;
        vec2 own = unpackHalf2x16(imageLoad(farHorizons, texelInColumn(lightSlot, texel, FAR_HORIZON_SAMPLES)).r);
        float higherM = crestInTile(atSample(heightSlot, 2 * texel), vec2(0.0), level) - crestM;
        sum += vec2(own.x + higherM * camera.exaggeration * own.y / cellM(float(level)), own.y);
    }
    return Horizon(sum.x / 4.0, sum.y / 4.0);
}

#endif
