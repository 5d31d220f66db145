// Rays from the eye through the air, and where each lies in the tables (Hillaire, 2020).
//
// The air looks the same to the left of the sun as to the right, so a ray is two angles. The tables' columns go by its
// bearing from the sun. Their rows go by its angle from the nadir: the lower half for rays that meet the air's floor, and
// the upper half for those that miss it. Rows crowd towards the horizon between the two, from the ground as from orbit.
#ifndef ATMOSPHERE_RAYS_GLSL
#define ATMOSPHERE_RAYS_GLSL

#include "common/frame.glsl"

const int HALF_ROWS = AIR_VIEW_ROWS / 2;

struct AirRay {
    float bearing; // From the sun's, 0 to PI.
    float fromNadir;
    bool meetsFloor;
};

// The part of a ray that lies in the air, in metres from the eye.
struct Crossing {
    float fromM;
    float toM;
    float lowestAtM; // Where its line passes nearest to the planet's centre.
    float finestM; // Where its steps are shortest.
};

float eyeRadiusM() {
    return look.airRadiusM + look.eyeOverFloorM;
}

// The angle from the nadir to the far end of one half of the rows, counted from the horizon.
float halfSpan(bool meetsFloor) {
    return (meetsFloor ? 0.0 : look.airRimAngle) - look.horizonAngle;
}

AirRay rayOfTexel(ivec2 texel) {
    bool meetsFloor = texel.y < HALF_ROWS;
    float across = float(texel.x) / float(AIR_VIEW_COLUMNS - 1);
    float fromHorizon = float(texel.y % HALF_ROWS) / float(HALF_ROWS - 1);
    return AirRay(PI * across, look.horizonAngle + halfSpan(meetsFloor) * fromHorizon * fromHorizon, meetsFloor);
}

// The reverse, as texture coordinates. Filtering never reaches from one half into the other.
vec2 coordinatesOf(AirRay ray) {
    float fromHorizon = sqrt(clamp((ray.fromNadir - look.horizonAngle) / halfSpan(ray.meetsFloor), 0.0, 1.0));
    float column = ray.bearing / PI * float(AIR_VIEW_COLUMNS - 1);
    float row = fromHorizon * float(HALF_ROWS - 1) + (ray.meetsFloor ? 0.0 : float(HALF_ROWS));
    return (vec2(column, row) + 0.5) / vec2(AIR_VIEW_COLUMNS, AIR_VIEW_ROWS);
}

AirRay rayAlong(vec3 inWorld) {
    vec3 direction = onSphere(inWorld);
    float upward = dot(direction, look.eyeUp);
    float sunward = dot(direction, look.sunBearing);
    float sideways = dot(direction, cross(look.eyeUp, look.sunBearing));
    float fromNadir = atan(length(vec2(sunward, sideways)), -upward);
    // Straight up or down, any bearing will do, but atan(0, 0) is undefined.
    return AirRay(atan(abs(sideways) + 1e-20, sunward), fromNadir, fromNadir < look.horizonAngle);
}

// `downward` is the cosine of the ray's angle from the nadir.
Crossing crossingOf(float downward, bool meetsFloor) {
    float lowestAtM = eyeRadiusM() * downward;
    // The squares of half the chords that the ray's line cuts from the floor and from the top.
    float inFloorM2 = lowestAtM * lowestAtM - look.eyeOverFloorM * (eyeRadiusM() + look.airRadiusM);
    float inTopM2 = inFloorM2 + look.airDepthM * (look.airDepthM + 2.0 * look.airRadiusM);
    float inTopM = sqrt(max(inTopM2, 0.0));
    float fromM = max(lowestAtM - inTopM, 0.0);
    float toM = meetsFloor ? lowestAtM - sqrt(max(inFloorM2, 0.0)) : lowestAtM + inTopM;
    toM = max(toM, fromM);
    // The lowest point would not do for rays that miss the floor: near the level it moves too fast from row to row.
    return Crossing(fromM, toM, lowestAtM, meetsFloor ? toM : fromM);
}

// Steps are even in the signed square root of the distance from the finest point.
float rootAt(Crossing crossing, float distanceM) {
    float pastM = distanceM - crossing.finestM;
    return sign(pastM) * sqrt(abs(pastM));
}

float distanceAfter(Crossing crossing, float steps) {
    float root = mix(rootAt(crossing, crossing.fromM), rootAt(crossing, crossing.toM), steps / float(AIR_VIEW_STEPS));
    return crossing.finestM + root * abs(root);
}

// How many steps reach a distance. The fraction is a share of that step's length.
float stepsTo(Crossing crossing, float distanceM) {
    distanceM = clamp(distanceM, crossing.fromM, crossing.toM);
    float firstRoot = rootAt(crossing, crossing.fromM);
    float share = (rootAt(crossing, distanceM) - firstRoot) / max(rootAt(crossing, crossing.toM) - firstRoot, 1e-6);
    float whole = clamp(floor(share * float(AIR_VIEW_STEPS)), 0.0, float(AIR_VIEW_STEPS - 1));
    float startM = distanceAfter(crossing, whole);
    float lengthM = max(distanceAfter(crossing, whole + 1.0) - startM, 1e-6);
    return whole + clamp((distanceM - startM) / lengthM, 0.0, 1.0);
}

// What some air does to the light from behind it.
struct Veil {
    vec3 added; // In units where white ground that faces the sun gives 1.
    vec3 taken; // As a share. Unlike what is left, it keeps its precision in thin air.
};

const Veil CLEAR = Veil(vec3(0.0), vec3(0.0));

#endif
