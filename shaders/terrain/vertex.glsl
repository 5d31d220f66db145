// Places and morphs one vertex of the shared grid (Strugar, 2010).
#ifndef TERRAIN_VERTEX_GLSL
#define TERRAIN_VERTEX_GLSL

#ifdef COMMON_TILES_GLSL
#error "include terrain/vertex.glsl before common/tiles.glsl"
#endif
#define PLACES_VERTICES

#include "common/projection.glsl"
#include "common/tiles.glsl"

// A skirt hangs this share of its patch's size.
const float SKIRT_DROP = 0.08;

// A patch's push constants, unpacked.
struct Patch {
    int face;
    ivec2 corner; // On the lattice.
    int cell; // Lattice steps from one vertex to the next.
    int tileLevel; // That has the same cells.
    vec2 morphLine; // How much of it is left unmorphed at a distance d is x - y * d.
};

struct Vertex {
    vec3 position;
    float morph; // From 0, as this LOD has it, to 1, as the next has it.
};

// The three lanes are those of `terrain/patch.glsl`.
Patch unpackPatch(vec4 worldPosSize, vec4 lodMorphData, vec4 terrainParams) {
    // The corner is rounded to a float, but it gives back the node's exact place.
    vec2 size = worldPosSize.w * vec2(1.0, camera.metresPerLattice.y / camera.metresPerLattice.x);
    ivec2 node = ivec2(worldPosSize.xz / size + 0.5);
    int level = camera.deepestLevel - int(lodMorphData.x);
    int cellBits = level + findMSB(camera.grid);
    int cell = LATTICE_SPAN >> cellBits;
    int face = SHAPE == CUBE ? int(terrainParams.y) : 0;
    return Patch(face, node * camera.grid * cell, cell, cellBits - TILE_BITS, lodMorphData.yz);
}

// As `Metric` and the selector have it for a node. A test holds the two together.
float lodDistance(Spot spot, int tileLevel) {
    vec3 ground = groundOffset(spot.face, spot.lattice);
    float distanceM;
    if (DISTANCE_RULE) {
        distanceM = distance(positionOf(ground, riseAt(spot, tileLevel, 0.0)), camera.lodOrigin);
    } else {
        distanceM = length(vec4(ground - camera.lodOrigin, camera.lodHeightM));
    }
    if (SHAPE == EQUIRECTANGULAR) {
        int stepsFromPole = min(spot.lattice.y, LATTICE_SPAN - spot.lattice.y);
        float fromPoleM = float(stepsFromPole) * EQUIRECTANGULAR_RADIANS.y * camera.radiusM;
        distanceM = max(distanceM, camera.lodPoleFloorM - fromPoleM);
    }
    return max(distanceM, camera.lodFloorM);
}

// `onGrid` is the column and the row in the patch.
Vertex placeVertex(Patch node, ivec2 onGrid, int role) {
    ivec2 lattice = node.corner + onGrid * node.cell;
    Spot spot = Spot(node.face, canonical(lattice), vec2(0.0));
    float distanceM = lodDistance(spot, node.tileLevel);
    precise float morph = 1.0 - clamp(node.morphLine.x - distanceM * node.morphLine.y, 0.0, 1.0);

    // Odd vertices slide onto their even neighbours, in whole lattice steps, and the height is fetched there.
    ivec2 isOdd = onGrid & 1;
    spot.lattice = canonical(lattice - isOdd * int(morph * float(node.cell)));
    // Fully morphed, a vertex makes the very call that the coarser patch's does, and so is the same bit for bit.
    bool isMerged = morph == 1.0;
    int tileLevel = isMerged ? node.tileLevel - 1 : node.tileLevel;
    float riseM = riseAt(spot, tileLevel, isMerged ? 0.0 : morph);
    if (role == ROLE_SKIRT_BOTTOM) {
        riseM -= SKIRT_DROP * camera.rootSizeM * float(node.cell * camera.grid) / float(LATTICE_SPAN);
    }
    return Vertex(positionOf(groundOffset(spot.face, spot.lattice), riseM), morph);
}

// A skirt loses a depth test against ground that is this much farther away.
const float SKIRT_DEPTH_BIAS = 1e-4;

vec4 clipPosition(vec3 position, int role) {
    vec4 clip = camera.positionToClip * vec4(position, 1.0);
    if (role != ROLE_GROUND) clip.z *= 1.0 - SKIRT_DEPTH_BIAS;
    return clip;
}

#endif
