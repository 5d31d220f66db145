// Between lattice coordinates on a face and positions, in both directions and for every shape.
#ifndef COMMON_PROJECTION_GLSL
#define COMMON_PROJECTION_GLSL

#include "common/cube.glsl"
#include "common/ellipsoid.glsl"
#include "common/map.glsl"

// Gives points that are one place the same coordinates.
ivec2 canonical(ivec2 lattice) {
    if (HAS_EDGES) return clamp(lattice, ivec2(0), camera.extentLattice);
    if (SHAPE == CUBE) return lattice;
    bool atPole = lattice.y == 0 || lattice.y == LATTICE_SPAN;
    return ivec2(atPole ? 0 : lattice.x & (LATTICE_SPAN - 1), lattice.y);
}

// From the ground under the anchor to that at a lattice point, both at height 0. It starts from an exact
// integer difference, so a vertex comes out the same whichever patch or face draws it.
vec3 groundOffset(int face, ivec2 lattice) {
    if (SHAPE == CUBE) return groundAfter(cubeTurn(face, lattice));
    if (SHAPE == EQUIRECTANGULAR) return groundAfter(equirectangularTurn(lattice));
    if (SHAPE == MAP) return groundAfter(mapTurn(lattice));
    return vec3(vec2(lattice - camera.anchorLattice.xy) * camera.metresPerLattice, 0.0);
}

// `ground` comes from `groundOffset`, and `riseM` is the height over the anchor's, before exaggeration.
vec3 positionOf(vec3 ground, float riseM) {
    vec3 fromAnchor = ground + camera.anchorUp * (riseM * camera.exaggeration);
    if (SHAPE != PLANE) {
        // Verticals spread apart as they rise.
        fromAnchor += turnOverGround(ground) * ((camera.anchorHeightM + riseM) * camera.exaggeration);
    }
    return fromAnchor + camera.anchorPosition;
}

// The exaggerated height of a position over the anchor's.
float riseOf(vec3 position) {
    if (SHAPE == PLANE) return position.z - camera.anchorPosition.z;
    vec4 change = normalChangeAt(position);
    return lengthGain(camera.anchorUp, change.xyz) * anchorRadiusM() - change.w * camera.radiusM;
}

vec3 upAt(vec3 position) {
    if (SHAPE == PLANE) return camera.anchorUp;
    return normalize(camera.anchorUp + normalChangeAt(position).xyz);
}

// Lattice steps from the anchor to under a position, also off a plane or a map. It is not for the cube.
vec2 latticeStepsTo(vec3 position) {
    if (SHAPE == PLANE) return (position - camera.anchorPosition).xy / camera.metresPerLattice;
    vec3 change = directionChangeAt(position);
    return SHAPE == MAP ? mapSteps(change) : anglesOfChange(change) / EQUIRECTANGULAR_RADIANS;
}

// The spot under a position.
Spot locate(vec3 position) {
    if (SHAPE == CUBE) return cubeLocate(directionChangeAt(position));
    // The limits keep the sum within an int.
    vec2 steps = clamp(latticeStepsTo(position), -float(LATTICE_SPAN), float(LATTICE_SPAN - 64));
    return spotAfter(0, camera.anchorLattice.xy, steps);
}

mat2x3 gradientsOnSphere(Spot spot, vec3 up) {
    if (SHAPE == CUBE) return cubeGradients(spot.face, up);
    return SHAPE == MAP ? mapGradients(spot, up) : equirectangularGradients(spot, up);
}

// How many lattice steps of u (column 0) and of v (column 1) a metre in each direction crosses.
mat2x3 latticeGradients(Spot spot, vec3 up) {
    if (SHAPE != PLANE) {
        mat2x3 gradients = gradientsOnSphere(spot, directionUnder(up));
        return mat2x3(gradientOnBody(gradients[0], up), gradientOnBody(gradients[1], up));
    }
    vec2 stepsPerM = 1.0 / camera.metresPerLattice;
    return mat2x3(vec3(stepsPerM.x, 0.0, 0.0), vec3(0.0, stepsPerM.y, 0.0));
}

#endif
