// Calls the user's material. Members may be added to `GroundPoint`; none may change or go.
#ifndef SHADE_HOOK_GLSL
#define SHADE_HOOK_GLSL

#include "shade/surface.glsl"

struct GroundPoint {
    float heightM;
    float slopeDegrees;
    float distanceM;
    vec2 uv;
};

#include "hooks/material.glsl"

vec3 withCustomMaterial(vec3 albedo, Surface surface) {
    GroundPoint ground;
    ground.heightM = heightOf(surface);
    ground.slopeDegrees = degrees(atan(length(surface.slope)));
    ground.distanceM = length(surface.position);
    ground.uv = vec2(surface.spot.lattice) / vec2(camera.extentLattice);
    return customAlbedo(albedo, ground);
}

#endif
