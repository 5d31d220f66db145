// Points on the lattice, and what the projections share.
#ifndef COMMON_SPOT_GLSL
#define COMMON_SPOT_GLSL

#include "common/frame.glsl"

// A point on a face, in lattice steps.
struct Spot {
    int face;
    ivec2 lattice;
    vec2 fraction;
};

// The spot some steps from a lattice point, or the nearest one on the terrain.
Spot spotAfter(int face, ivec2 from, vec2 steps) {
    ivec2 lattice = from + ivec2(floor(steps));
    if (SHAPE == EQUIRECTANGULAR) lattice.x &= LATTICE_SPAN - 1;
    return Spot(face, clamp(lattice, ivec2(0), camera.extentLattice), fract(steps));
}

// For angles up to a right angle. The built-in sine is only exact to a fixed number of decimals, which is useless for
// the angle that a metre makes at a planet's centre. This is its Taylor series, with the last term fitted to that range.
vec3 exactSin(vec3 angle) {
    vec3 square = angle * angle;
    vec3 series = 1.0 / 362880.0 - square / 40600000.0;
    series = -1.0 / 5040.0 + square * series;
    series = 1.0 / 120.0 + square * series;
    series = -1.0 / 6.0 + square * series;
    return angle + angle * square * series;
}

#endif
