// A ray to the sun as a frame over the lattice: nearly a straight line, along which a spot costs only a multiply.
#ifndef SHADOWS_SUN_RAY_GLSL
#define SHADOWS_SUN_RAY_GLSL

#include "common/projection.glsl"

// A frame is set anew before it strays by more than this share of the way gone.
const float MOST_STRAY = 1.0 / 256.0;

// Heights are exaggerated.
struct SunRayFrame {
    float fromM; // Where along the ray it was set.
    float untilM; // How far it holds.
    Spot spot;
    vec2 stepsPerM;
    float riseM;
    float climb; // Per metre.
    bool leavesMap; // Whether it ends at the edge of a plane or a map.
};

SunRayFrame setSunRayFrame(vec3 start, float alongM) {
    vec3 position = start + look.toSun * alongM;
    vec3 up = upAt(position);
    Spot spot = locate(position);
    vec2 stepsPerM = look.toSun * latticeGradients(spot, up);

    vec2 toEdges = mix(vec2(spot.lattice), vec2(camera.extentLattice - spot.lattice), greaterThan(stepsPerM, vec2(0.0)));
    vec2 toEdgesM = toEdges / max(abs(stepsPerM), 1e-20);
    float toEdgeM = min(toEdgesM.x, toEdgesM.y);
    float holdsM = toEdgeM;
    if (SHAPE != PLANE) {
        // A line strays from a curve by the square of its length over the curve's radius.
        float cosLatitude = SHAPE == MAP ? length(mapEastward(up)) : length(up.xy);
        float bendRadiusM = SHAPE == CUBE ? camera.radiusM : camera.radiusM * max(cosLatitude, 0.01);
        holdsM = min(holdsM, sqrt(bendRadiusM * MOST_STRAY * max(alongM, bendRadiusM * MOST_STRAY)));
    }
    bool leavesMap = HAS_EDGES && holdsM == toEdgeM;
    return SunRayFrame(alongM, alongM + holdsM, spot, stepsPerM, riseOf(position), dot(up, look.toSun), leavesMap);
}

Spot spotAt(SunRayFrame frame, float alongM) {
    vec2 steps = frame.spot.fraction + frame.stepsPerM * (alongM - frame.fromM);
    return spotAfter(frame.spot.face, frame.spot.lattice, steps);
}

// A globe falls away under a ray.
float climbAt(SunRayFrame frame, float alongM) {
    if (SHAPE == PLANE) return frame.climb;
    return frame.climb + (1.0 - frame.climb * frame.climb) * (alongM - frame.fromM) / camera.radiusM;
}

// Over the anchor.
float rayRiseAt(SunRayFrame frame, float alongM) {
    return frame.riseM + (alongM - frame.fromM) * (frame.climb + climbAt(frame, alongM)) / 2.0;
}

#endif
