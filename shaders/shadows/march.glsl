// Terrain shadows, by marching towards the sun over the height tiles.
//
// The march looks for the least *clearance*: the angle by which the ray to the sun passes over the ground. It skips every
// square of the MinMax pyramid that lies well under the ray, and samples the rest every cell or two, so no ridge can slip
// between two steps. Farther ground is read from coarser tiles. It starts on the data, not on the mesh, so the mesh's
// error cannot shadow anything.
#ifndef SHADOWS_MARCH_GLSL
#define SHADOWS_MARCH_GLSL

#include "meshes/shadows.glsl"
#include "shadows/crests.glsl"
#include "shadows/sun_ray.glsl"
#include "shadows/peaks.glsl"

const int MOST_RUNS = 128;
const int REFINEMENTS = 5;
// A level's cells are this share of the distance at which it is first read.
const float CELLS_PER_DISTANCE = 1.0 / 48.0;
const float CELLS_PER_STEP = 2.0;
// A crest can stand about this many cells higher in finer tiles. It was fitted to a cone with slopes of 45 degrees.
const float SHAVED_CELLS = 0.3;

struct Sunray {
    vec3 start;
    float finestLevel; // That of the shading.
    float firstM; // Nearer ground is the pixel's own.
    float halfPenumbra;
};

// The lowest point of a march so far.
struct Crest {
    float clearance;
    float alongM;
    float stepM; // Between the samples there.
};

// The tile that a stretch of the ray reads.
struct Stretch {
    int level;
    TilePoint point; // At its start.
    float fromM;
    float toM;
    vec2 cellsPerM;
};

// The clearance at which the whole of the sun's disc shows. Clearance is measured upright, and not across the ray.
float halfPenumbraAt(float sunCos) {
    return look.sunRadius / max(sunCos, 0.1);
}

// The share of the sun's disc that shows over a straight edge.
float discShown(float clearance, float halfPenumbra) {
    float radii = clamp(clearance / halfPenumbra, -1.0, 1.0);
    return abs(radii) == 1.0 ? max(radii, 0.0) : 0.5 + (radii * sqrt(1.0 - radii * radii) + asin(radii)) / PI;
}

// The tile level to read, with a fraction.
float levelAt(Sunray ray, float alongM, float levelsFiner) {
    return clamp(log2(cellM(0.0) / (alongM * CELLS_PER_DISTANCE)) + levelsFiner, 0.0, ray.finestLevel);
}

// Samples a stretch that the pyramid could not rule out, blending its tile over the parent as `riseAt` would.
// Returns where the next sample is due.
float sampleStretch(Sunray ray, SunRayFrame frame, Stretch stretch, float stepM, inout Crest crest) {
    float weight = stretch.point.weight * levelWeight(stretch.level, levelAt(ray, stretch.fromM, 0.0));
    TilePoint parent = stretch.point;
    if (weight < 1.0) parent = findTile(spotAt(frame, stretch.fromM), stretch.level - 1);
    float alongM = stretch.fromM;
    if (HAS_CRESTS && stretch.level < look.deepestDataLevel && stepM <= 2.0 * CELLS_PER_STEP * cellM(float(stretch.level))) {
        // A crest may be one sample wide, so the ray is tried on every row or column that it crosses.
        int axis = abs(stretch.cellsPerM.x) > abs(stretch.cellsPerM.y) ? 0 : 1;
        stepM = 1.0 / abs(stretch.cellsPerM[axis]);
        alongM += stepM * fract(-sign(stretch.cellsPerM[axis]) * stretch.point.share[axis] + 1e-3) - 1e-3 * stepM;
    }
    do {
        vec2 cells = stretch.cellsPerM * (alongM - stretch.fromM);
        float groundM = crestInTile(stretch.point, cells, stretch.level);
        if (weight < 1.0) {
            // While the parent is fading in too, it takes a whole lookup.
            float coarserM = parent.weight == 1.0 ? crestInTile(parent, cells / 2.0, stretch.level - 1)
                                                  : shadedCrestAt(spotAt(frame, alongM), float(stretch.level) - 0.5);
            groundM = mix(coarserM, groundM, weight);
        }
        float clearance = (rayRiseAt(frame, alongM) - groundM * camera.exaggeration) / alongM;
        if (clearance < crest.clearance) crest = Crest(clearance, alongM, stepM);
        alongM += stepM;
    } while (alongM < stretch.toM);
    return alongM;
}

Crest march(Sunray ray, SunRayFrame frame) {
    Crest crest = Crest(1.0, ray.firstM, ray.firstM);
    int finestTile = min(int(ray.finestLevel), camera.deepestTileLevel);
    float anchorM = camera.anchorHeightM * camera.exaggeration;
    float alongM = ray.firstM;
    for (int count = 0; count < MOST_RUNS && crest.clearance > -ray.halfPenumbra; count++) {
        if (alongM > frame.untilM) {
            if (SHAPE == PLANE || frame.leavesMap) break;
            frame = setSunRayFrame(ray.start, alongM);
        }
        // What must pass over the peaks is the lower edge of the penumbra.
        float edgeM = anchorM + rayRiseAt(frame, alongM) - ray.halfPenumbra * alongM;
        float climb = climbAt(frame, alongM);
        if (edgeM > look.highestM && climb > 0.0) break;

        Spot spot = spotAt(frame, alongM);
        int level = min(int(levelAt(ray, alongM, 0.0)), finestTile);
        TilePoint point = findTile(spot, level);
        while (point.weight == 0.0 && level > 0) point = findTile(spot, --level);
        float tileCellM = camera.rootSizeM * powerOfTwo(-level - TILE_BITS);
        float stepM = max(CELLS_PER_STEP * tileCellM, CELLS_PER_DISTANCE * alongM);
        if (level < finestTile && !HAS_CRESTS) edgeM -= SHAVED_CELLS * min(tileCellM, 2.0 * CELLS_PER_DISTANCE * alongM);

        RayInTile inTile;
        inTile.slot = point.heightSlot;
        inTile.at = (point.cell + point.share - float(TILE_APRON)) / float(1 << TILE_BITS);
        inTile.perM = frame.stepsPerM * powerOfTwo(level - LATTICE_BITS);
        inTile.heightM = edgeM / camera.exaggeration;
        float acrossTileM = 1.0 / max(max(abs(inTile.perM.x), abs(inTile.perM.y)), 1e-20);
        inTile.dropM = max(ray.halfPenumbra - climb, 0.0) * acrossTileM / camera.exaggeration;
        Run run = nextRun(inTile);
        float toM = min(alongM + run.lengthM, frame.untilM);
        if (run.isClear) {
            // A little farther, to be sure to land in the next square.
            alongM = toM + 0.3 * stepM;
        } else {
            // A steep ray would take very many steps to leave its square.
            toM = min(toM, alongM + 8.0 * stepM);
            Stretch stretch = Stretch(level, point, alongM, toM, inTile.perM * float(1 << TILE_BITS));
            alongM = sampleStretch(ray, frame, stretch, stepM, crest);
        }
    }
    return crest;
}

// The true crest lies between two samples. This closes in on it, in finer levels, while that can still change the light.
float refine(Sunray ray, SunRayFrame frame, Crest crest) {
    for (int count = 0; count < REFINEMENTS; count++) {
        // A slope of 45 degrees could hide this much between the samples.
        float mostGain = min(crest.stepM / crest.alongM, 0.15 * exp2(-float(count)));
        if (crest.clearance <= -ray.halfPenumbra || crest.clearance - mostGain >= ray.halfPenumbra) break;
        bool hasStrayed = SHAPE == MAP ? crest.alongM > frame.untilM : SHAPE != PLANE;
        if (count == 0 && hasStrayed) frame = setSunRayFrame(ray.start, crest.alongM);
        float level = levelAt(ray, crest.alongM, 0.6 * float(count + 1));
        // Samples much closer than the cells find nothing new.
        if (crest.stepM < 0.5 * cellM(level)) break;
        crest.stepM /= 2.0;
        float middleM = crest.alongM;
        for (float side = -1.0; side <= 1.0; side += 2.0) {
            float alongM = max(middleM + side * crest.stepM, ray.firstM);
            float groundM = shadedCrestAt(spotAt(frame, alongM), level) * camera.exaggeration;
            float clearance = (rayRiseAt(frame, alongM) - groundM) / alongM;
            if (clearance < crest.clearance) crest = Crest(clearance, alongM, crest.stepM);
        }
    }
    return crest.clearance;
}

// From 0 in full shadow to 1. A position that `isOnGround` is first moved from the mesh to the data.
float sunPastTerrain(vec3 position, bool isOnGround) {
    SunRayFrame frame = setSunRayFrame(position, 0.0);
    // Far round the night side nothing is lit; high peaks are until well past the terminator.
    if (frame.climb < -0.2) return 0.0;
    Sunray ray;
    ray.finestLevel = shadingLevel(length(position));
    ray.firstM = 1.5 * cellM(min(ray.finestLevel, float(camera.deepestTileLevel) + 0.5));
    ray.halfPenumbra = halfPenumbraAt(sqrt(max(1.0 - frame.climb * frame.climb, 0.0)));
    float groundM = shadedCrestAt(frame.spot, ray.finestLevel) * camera.exaggeration;
    float startM = isOnGround ? groundM : max(groundM, frame.riseM);
    ray.start = position + upAt(position) * (startM - frame.riseM);
    frame.riseM = startM;
    return discShown(refine(ray, frame, march(ray, frame)), ray.halfPenumbra);
}

// The sun past both terrain and meshes, for what is not the ground. `normal` is as `sunPastMeshes` takes it.
float sunlight(vec3 position, vec3 normal) {
    float pastMeshes = sunPastMeshes(position, normal);
    return pastMeshes > 0.001 ? pastMeshes * sunPastTerrain(position, false) : 0.0;
}

#endif
