// The air in front of a pixel, from the tables of `tables.comp`.
#ifndef ATMOSPHERE_VEIL_GLSL
#define ATMOSPHERE_VEIL_GLSL

#include "atmosphere/rays.glsl"
#include "common/depth.glsl"

layout(binding = SKY_VIEW_BINDING) uniform sampler2DArray skyView;
layout(binding = AERIAL_PERSPECTIVE_BINDING) uniform sampler2DArray aerialPerspective;

Veil readVeil(sampler2DArray table, vec2 coordinates, float index) {
    vec3 added = textureLod(table, vec3(coordinates, 2.0 * index), 0.0).rgb;
    vec3 taken = textureLod(table, vec3(coordinates, 2.0 * index + 1.0), 0.0).rgb;
    return Veil(added, taken);
}

Veil veilOverGround(AirRay ray, vec3 position) {
    float distanceM = length(onSphere(position));
    float downward = -dot(onSphere(position), look.eyeUp) / distanceM;
    float steps = stepsTo(crossingOf(downward, ray.meetsFloor), distanceM);
    float index = min(floor(steps), float(AIR_VIEW_STEPS - 1));
    Veil before = index > 0.0 ? readVeil(aerialPerspective, coordinatesOf(ray), index - 1.0) : CLEAR;
    Veil after = readVeil(aerialPerspective, coordinatesOf(ray), index);
    return Veil(mix(before.added, after.added, steps - index), mix(before.taken, after.taken, steps - index));
}

// What reaches the eye of the light from `behind` the air.
vec3 throughAir(vec3 behind, Seen seen) {
    AirRay ray = rayAlong(seen.position);
    bool missesAir = ray.fromNadir > look.airRimAngle;
    if (missesAir) return behind;
    Veil veil = seen.isGround ? veilOverGround(ray, seen.position) : readVeil(skyView, coordinatesOf(ray), 0.0);
    return behind * (1.0 - veil.taken) + veil.added;
}

#endif
