// Longitude and latitude, in differences from the anchor. In each vec2, x is of longitude and y of latitude.
#ifndef COMMON_EQUIRECTANGULAR_GLSL
#define COMMON_EQUIRECTANGULAR_GLSL

#include "common/spot.glsl"

const vec2 EQUIRECTANGULAR_RADIANS = vec2(2.0 * PI, PI) / float(LATTICE_SPAN); // Of one lattice step.

mat3 anchorEastNorthUp() {
    return mat3(camera.anchorEast, cross(camera.anchorDirection, camera.anchorEast), camera.anchorDirection);
}

// From the anchor's direction to the one that lies up to half a turn of longitude and of latitude from it.
vec3 turnByAngles(vec2 angles) {
    vec2 halfTurn = angles / 2.0;
    vec2 sinHalf = exactSin(vec3(halfTurn, 0.0)).xy;
    vec2 cosHalf = exactSin(vec3(PI / 2.0 - abs(halfTurn), 0.0)).xy;
    vec2 sinTurn = 2.0 * sinHalf * cosHalf;
    vec2 versine = 2.0 * sinHalf * sinHalf; // 1 - cos, which for a small turn would round to nothing.
    float cosLatitude = camera.anchorCos.y * (1.0 - versine.y) - camera.anchorSin.y * sinTurn.y;
    // Going along a parallel also goes towards the axis.
    float inward = cosLatitude * versine.x;
    float east = cosLatitude * sinTurn.x;
    float north = sinTurn.y + camera.anchorSin.y * inward;
    float up = -versine.y - camera.anchorCos.y * inward;
    return anchorEastNorthUp() * vec3(east, north, up);
}

vec3 equirectangularTurn(ivec2 lattice) {
    ivec2 steps = lattice - camera.anchorLattice.xy;
    // Extending the sign takes the shorter way round.
    steps.x = bitfieldExtract(steps.x, 0, LATTICE_BITS);
    return turnByAngles(vec2(steps) * EQUIRECTANGULAR_RADIANS);
}

// The inverse of `turnByAngles`, for a direction of any length.
vec2 anglesOfChange(vec3 change) {
    // Along the anchor's east, north and up.
    vec3 local = change * anchorEastNorthUp() + vec3(0.0, 0.0, 1.0);
    // The distance from the axis: its part in the anchor's meridian, and how much more it is in all.
    float inMeridian = camera.anchorCos.y * local.z - camera.anchorSin.y * local.y;
    float fromAxis = length(vec2(inMeridian, local.x));
    float more = inMeridian > 0.0 ? local.x * local.x / (fromAxis + inMeridian) : fromAxis - inMeridian;
    float eastward = atan(local.x, inMeridian);
    float northward = atan(local.y - camera.anchorSin.y * more, local.z + camera.anchorCos.y * more);
    return vec2(eastward, northward);
}

mat2x3 equirectangularGradients(Spot spot, vec3 up) {
    float longitude = float(spot.lattice.x) * EQUIRECTANGULAR_RADIANS.x - PI;
    vec3 east = vec3(-sin(longitude), cos(longitude), 0.0);
    // At a pole a cell would have no width.
    float cosLatitude = max(length(up.xy), 0.01);
    vec2 stepM = camera.radiusM * EQUIRECTANGULAR_RADIANS * vec2(cosLatitude, 1.0);
    return mat2x3(east / stepM.x, cross(up, east) / stepM.y);
}

#endif
