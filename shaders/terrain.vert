#version 450
// Places and morphs one vertex of the shared grid (Strugar, 2010).

#include "frame.glsl"
#include "projection.glsl"
#include "tiles.glsl"
#include "patch.glsl"

#ifndef DEPTH_ONLY
layout(location = 0) out vec3 outPosition;
layout(location = 1) out vec3 outGridAndMorph;
#endif
invariant gl_Position;

// A skirt hangs this share of its patch's size, and loses a depth test against ground this much farther away.
const float SKIRT_DROP = 0.08, SKIRT_DEPTH_BIAS = 1e-4;

// As `Metric` and `Selection::distance_m` have it.
float lodDistance(Spot spot, vec3 ground, int tileLevel) {
    float distanceM = DISTANCE_RULE ? distance(positionOf(ground, riseAt(spot, tileLevel, 0.0)), camera.lodOrigin)
                                    : length(vec4(ground - camera.lodOrigin, camera.lodHeightM));
    if (SHAPE == EQUIRECTANGULAR) {
        float fromPoleM = float(min(spot.lattice.y, LATTICE_SPAN - spot.lattice.y)) * EQUIRECTANGULAR_RADIANS.y * camera.radiusM;
        distanceM = max(distanceM, camera.lodPoleFloorM - fromPoleM);
    }
    return max(distanceM, camera.lodFloorM);
}

void main() {
    // The index is the vertex: see `src/render/grid.rs`.
    ivec2 onGrid = ivec2(gl_VertexIndex, gl_VertexIndex >> 7) & 127;
    int skirt = gl_VertexIndex >> 14;

    // The corner is rounded to a float, but it gives back the node's exact place.
    vec2 size = patchData.worldPosSize.w * vec2(1.0, camera.metresPerLattice.y / camera.metresPerLattice.x);
    ivec2 node = ivec2(patchData.worldPosSize.xz / size + 0.5);
    int cellBits = camera.deepestLevel - int(patchData.lodMorphData.x) + findMSB(camera.grid);
    int cell = LATTICE_SPAN >> cellBits, tileLevel = cellBits - TILE_BITS;
    ivec2 lattice = (node * camera.grid + onGrid) * cell;
    Spot spot = Spot(SHAPE == CUBE ? int(patchData.terrainParams.y) : 0, canonical(lattice), vec2(0.0));

    float distanceM = lodDistance(spot, groundOffset(spot.face, spot.lattice), tileLevel);
    precise float morph = 1.0 - clamp(patchData.lodMorphData.y - distanceM * patchData.lodMorphData.z, 0.0, 1.0);

    // Odd vertices slide onto their even neighbours, in whole lattice steps, and the height is fetched
    // there. Fully morphed, a vertex is bit for bit the coarser patch's.
    ivec2 odd = onGrid & 1;
    spot.lattice = canonical(lattice - odd * int(morph * float(cell)));
    bool merged = morph == 1.0;
    float riseM = riseAt(spot, tileLevel - int(merged), merged ? 0.0 : morph);
    if (skirt == 2) riseM -= SKIRT_DROP * camera.rootSizeM * float(cell * camera.grid) / float(LATTICE_SPAN);

    vec3 position = positionOf(groundOffset(spot.face, spot.lattice), riseM);
    gl_Position = camera.positionToClip * vec4(position, 1.0);
    if (skirt != 0) gl_Position.z *= 1.0 - SKIRT_DEPTH_BIAS;
#ifndef DEPTH_ONLY
    outPosition = position;
    outGridAndMorph = vec3(onGrid, morph);
#endif
}
