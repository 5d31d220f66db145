// The user's material. It ends a shader, so that its macros reach none of our code.
// Members may be added to `GroundPoint`; none may change or go.

#include "user/isolation.glsl"
#include "user/inputs.glsl"

struct GroundPoint {
    float heightM;
    float slopeDegrees;
    float distanceM;
    float timeS;
    vec2 uv;
    vec3 position;
    vec3 normal;
    vec3 fromEye;
};

vec3 customAlbedo(vec3 albedo, GroundPoint ground);

vec3 callMaterialHook(vec3 albedo, vec4 numbers, vec2 share, mat3 vectors) {
    // `withCustomMaterial` packs the members in their order.
    return customAlbedo(albedo, GroundPoint(numbers[0], numbers[1], numbers[2], numbers[3], share,
                                            vectors[0], vectors[1], vectors[2]));
}

#include "hooks/material.glsl"
