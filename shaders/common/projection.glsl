// Between lattice coordinates on a face and positions, in both directions and for every shape.
#ifndef COMMON_PROJECTION_GLSL
#define COMMON_PROJECTION_GLSL

#include "common/cube.glsl"
#include "common/equirectangular.glsl"

// Gives points that are one place the same coordinates.
ivec2 canonical(ivec2 lattice) {
    if (SHAPE == PLANE) return clamp(lattice, ivec2(0), camera.extentLattice);
    if (SHAPE == CUBE) return lattice;
    bool atPole = lattice.y == 0 || lattice.y == LATTICE_SPAN;
    return ivec2(atPole ? 0 : lattice.x & (LATTICE_SPAN - 1), lattice.y);
}

// From the ground under the anchor to that at a lattice point, both at height 0. It starts from an exact
// integer difference, so a vertex comes out the same whichever patch or face draws it.
vec3 groundOffset(int face, ivec2 lattice) {
    if (SHAPE == CUBE) return cubeGroundOffset(face, lattice);
    if (SHAPE == EQUIRECTANGULAR) return equirectangularGroundOffset(lattice);
    return vec3(vec2(lattice - camera.anchorLattice.xy) * camera.metresPerLattice, 0.0);
}

// `ground` comes from `groundOffset`, and `riseM` is the height over the anchor's, before exaggeration.
vec3 positionOf(vec3 ground, float riseM) {
    vec3 fromAnchor = ground + camera.anchorUp * (riseM * camera.exaggeration);
    if (SHAPE != PLANE) {
        // Verticals spread apart as they rise.
        float spread = (camera.anchorHeightM + riseM) * camera.exaggeration / camera.radiusM;
        fromAnchor += ground * spread;
    }
    return fromAnchor + camera.anchorPosition;
}

// The exaggerated height of a position over the anchor's.
float riseOf(vec3 position) {
    vec3 offset = position - camera.anchorPosition;
    if (SHAPE == PLANE) return offset.z;
    // The difference of two radii, as that of their squares over their sum.
    vec3 inRadii = offset / anchorRadiusM();
    return dot(offset, 2.0 * camera.anchorUp + inRadii) / (length(camera.anchorUp + inRadii) + 1.0);
}

vec3 upAt(vec3 position) {
    if (SHAPE == PLANE) return camera.anchorUp;
    return normalize(camera.anchorUp + (position - camera.anchorPosition) / anchorRadiusM());
}

// The spot under a position.
Spot locate(vec3 position) {
    vec3 offset = position - camera.anchorPosition;
    if (SHAPE == CUBE) return cubeLocate(offset);
    if (SHAPE == EQUIRECTANGULAR) return equirectangularLocate(offset);
    // The limits keep the sum within an int.
    vec2 steps = clamp(offset.xy / camera.metresPerLattice, -float(LATTICE_SPAN), float(LATTICE_SPAN - 64));
    return spotAfter(0, camera.anchorLattice.xy, steps);
}

// How many lattice steps of u (column 0) and of v (column 1) a metre in each direction crosses.
mat2x3 latticeGradients(Spot spot, vec3 up) {
    if (SHAPE == CUBE) return cubeGradients(spot.face, up);
    if (SHAPE == EQUIRECTANGULAR) return equirectangularGradients(spot, up);
    vec2 stepsPerM = 1.0 / camera.metresPerLattice;
    return mat2x3(vec3(stepsPerM.x, 0.0, 0.0), vec3(0.0, stepsPerM.y, 0.0));
}

#endif
