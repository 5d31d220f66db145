// Hands a point of the ground to the user's material.
#ifndef SHADE_HOOK_GLSL
#define SHADE_HOOK_GLSL

#include "shade/debug_views.glsl"

// In `shade/hook_section.glsl`. It takes only plain types, since any of our names may mean something else there.
vec3 callMaterialHook(vec3 albedo, vec4 numbers, vec2 share, mat3 vectors);

// As `camera.position` has them.
vec2 coordinatesOf(Surface surface) {
    if (HAS_EDGES) return (vec2(surface.spot.lattice) + surface.spot.fraction) * camera.metresPerLattice;
    vec3 up = directionUnder(surface.up);
    return degrees(vec2(atan(up.y, up.x + 1e-20), atan(up.z, length(up.xy))));
}

vec3 withCustomMaterial(vec3 albedo, Surface surface) {
    float slopeDegrees = degrees(atan(length(surface.slope)));
    vec4 numbers = vec4(heightOf(surface), slopeDegrees, length(surface.position), look.timeS);
    vec2 share = (vec2(surface.spot.lattice) + surface.spot.fraction) / vec2(camera.extentLattice);
    vec3 place = vec3(coordinatesOf(surface), heightOf(surface) * camera.exaggeration);
    vec3 normal = normalOf(surface, 1.0) * localFrame(surface.up);
    vec3 fromEye = surface.position * localFrame(camera.anchorUp);
    return callMaterialHook(albedo, numbers, share, mat3(place, normal, fromEye));
}

#endif
