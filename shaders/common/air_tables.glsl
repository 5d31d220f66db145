// The light that reaches a point in the air, from the tables that `src/render/air/tables.rs` makes.
// `sunCos` is always the cosine of the sun's angle from the zenith.
#ifndef COMMON_AIR_TABLES_GLSL
#define COMMON_AIR_TABLES_GLSL

#include "common/frame.glsl"

layout(binding = TRANSMITTANCE_BINDING) uniform sampler2D transmittanceTable;
layout(binding = SCATTERING_BINDING) uniform sampler2DArray scatteringTables;

// The sun sets over about this range of `sunCos`, which is its disc with a little to spare.
const float SUNSET_COS = 0.006;

// From 0 to 1 across texel centres.
vec2 tableCoordinates(vec2 share, vec2 size) {
    return (clamp(share, 0.0, 1.0) * (size - 1.0) + 0.5) / size;
}

// Tables have most of their texels near the floor, and near the horizon.
float altitudeShare(float altitudeM) {
    return sqrt(max(altitudeM, 0.0) / look.airDepthM);
}

// The share of sunlight that arrives.
vec3 sunTransmittance(float altitudeM, float sunCos) {
    altitudeM = max(altitudeM, 0.0);
    float horizonCos = -sqrt(altitudeM * (altitudeM + 2.0 * look.airRadiusM)) / (altitudeM + look.airRadiusM);
    float overHorizon = sunCos - horizonCos;
    vec2 share = vec2(sqrt(max(overHorizon, 0.0) / (1.0 - horizonCos)), altitudeShare(altitudeM));
    vec2 at = tableCoordinates(share, vec2(TRANSMITTANCE_WIDTH, TRANSMITTANCE_HEIGHT));
    return textureLod(transmittanceTable, at, 0.0).rgb * smoothstep(-SUNSET_COS, SUNSET_COS, overHorizon);
}

vec3 scatteringLayer(float altitudeM, float sunCos, float layer) {
    vec2 share = vec2(0.5 + 0.5 * sign(sunCos) * sqrt(abs(sunCos)), altitudeShare(altitudeM));
    return textureLod(scatteringTables, vec3(tableCoordinates(share, vec2(SCATTERING_SIDE)), layer), 0.0).rgb;
}

// Light that has been scattered more than once, from all round.
vec3 multipleScattering(float altitudeM, float sunCos) {
    return scatteringLayer(altitudeM, sunCos, 0.0);
}

// The sky's light on level ground.
vec3 skylight(float altitudeM, float sunCos) {
    return scatteringLayer(altitudeM, sunCos, 1.0);
}

#endif
