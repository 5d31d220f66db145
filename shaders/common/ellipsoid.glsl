// The body, in differences from the anchor. `src/geo/ellipsoid.rs` has the same in f64.
//
// A "turn" is the difference of two unit vectors. A "change" is that of a direction of any length from a unit vector.
#ifndef COMMON_ELLIPSOID_GLSL
#define COMMON_ELLIPSOID_GLSL

#include "common/frame.glsl"

// From the anchor straight down to the body's axis.
float anchorRadiusM() {
    return camera.radiusM + camera.anchorHeightM * camera.exaggeration;
}

// length(unit + change) - 1, with no difference of nearly equal numbers.
float lengthGain(vec3 unit, vec3 change) {
    return dot(change, 2.0 * unit + change) / (length(unit + change) + 1.0);
}

vec3 turnBy(vec3 unit, vec3 change) {
    float gain = lengthGain(unit, change);
    return (change - unit * gain) / (1.0 + gain);
}

// By what share the way down to the axis is longer than the anchor's, where the normal has turned by `turnZ`.
float radiusGain(float turnZ) {
    float z = camera.anchorUp.z + turnZ;
    float ofSquare = turnZ * (z + camera.anchorUp.z) / (1.0 / camera.eccentricitySquared - z * z);
    return ofSquare / (1.0 + sqrt(1.0 + ofSquare));
}

// The square of the ratio of the body's axes, along z.
vec3 squash() {
    return vec3(1.0, 1.0, 1.0 - camera.eccentricitySquared);
}

// From the ground under the anchor to that where the lattice's direction has turned, both at height 0.
vec3 groundAfter(vec3 turn) {
    if (!IS_FLATTENED) return turn * camera.radiusM;
    if (IS_PLANETOCENTRIC) turn = turnBy(camera.anchorUp, turn / squash() / length(camera.anchorDirection / squash()));
    float gain = radiusGain(turn.z);
    return (turn + (camera.anchorUp + turn) * gain) * squash() * camera.radiusM;
}

// The turn of the normal, at ground that `groundAfter` gave.
vec3 turnOverGround(vec3 ground) {
    return IS_FLATTENED ? turnBy(camera.anchorUp, ground / squash() / camera.radiusM) : ground / camera.radiusM;
}

// The normal through a position, as a change in units of `anchorRadiusM`, and the `radiusGain` there.
vec4 normalChangeAt(vec3 position) {
    vec3 fromAnchor = (position - camera.anchorPosition) / anchorRadiusM();
    vec4 change = vec4(fromAnchor, 0.0);
    // Each normal meets the axis at another point, which is found from the normal so far.
    for (int count = 0; count < FLATTENING_STEPS; count++) {
        float turnZ = turnBy(camera.anchorUp, change.xyz).z;
        change.w = radiusGain(turnZ);
        float alongAxis = turnZ + (camera.anchorUp.z + turnZ) * change.w;
        change.z = fromAnchor.z + alongAxis * camera.eccentricitySquared * camera.radiusM / anchorRadiusM();
    }
    return change;
}

// The change of the lattice's direction at a position.
vec3 directionChangeAt(vec3 position) {
    vec3 change = normalChangeAt(position).xyz;
    return IS_PLANETOCENTRIC ? change * squash() / length(camera.anchorUp * squash()) : change;
}

// The unit vector whose angles are a place's longitude and latitude.
vec3 directionUnder(vec3 up) {
    return IS_PLANETOCENTRIC ? normalize(vec3(up.xy, up.z * camera.latitudeFactor)) : up;
}

// From a gradient along a sphere of `camera.radiusM` to that along the body.
vec3 gradientOnBody(vec3 gradient, vec3 up) {
    if (!IS_FLATTENED) return gradient;
    if (!IS_PLANETOCENTRIC) gradient /= squash() * (1.0 + radiusGain(up.z - camera.anchorUp.z));
    return gradient - up * dot(gradient, up);
}

#endif
