// A ray to the sun as a course over the lattice: nearly a straight line, along which a spot costs only a multiply.
#ifndef SHADOWS_COURSE_GLSL
#define SHADOWS_COURSE_GLSL

#include "common/projection.glsl"

// A course is set anew before it strays by more than this share of the way gone.
const float MOST_STRAY = 1.0 / 256.0;

// Heights are exaggerated.
struct Course {
    float fromM; // Where along the ray it was set.
    float untilM; // How far it holds.
    Spot spot;
    vec2 stepsPerM;
    float riseM;
    float climb; // Per metre.
};

Course setCourse(vec3 start, float alongM) {
    vec3 position = start + look.toSun * alongM;
    vec3 up = upAt(position);
    Spot spot = locate(position);
    vec2 stepsPerM = look.toSun * latticeGradients(spot, up);

    vec2 toEdges = mix(vec2(spot.lattice), vec2(camera.extentLattice - spot.lattice), greaterThan(stepsPerM, vec2(0.0)));
    vec2 toEdgesM = toEdges / max(abs(stepsPerM), 1e-20);
    float holdsM = min(toEdgesM.x, toEdgesM.y);
    if (SHAPE != PLANE) {
        // A line strays from a curve by the square of its length over the curve's radius.
        float bendRadiusM = SHAPE == CUBE ? camera.radiusM : camera.radiusM * max(length(up.xy), 0.01);
        holdsM = min(holdsM, sqrt(bendRadiusM * MOST_STRAY * max(alongM, bendRadiusM * MOST_STRAY)));
    }
    return Course(alongM, alongM + holdsM, spot, stepsPerM, riseOf(position), dot(up, look.toSun));
}

Spot spotAt(Course course, float alongM) {
    vec2 steps = course.spot.fraction + course.stepsPerM * (alongM - course.fromM);
    return spotAfter(course.spot.face, course.spot.lattice, steps);
}

// A globe falls away under a ray.
float climbAt(Course course, float alongM) {
    if (SHAPE == PLANE) return course.climb;
    return course.climb + (1.0 - course.climb * course.climb) * (alongM - course.fromM) / camera.radiusM;
}

// Over the anchor.
float rayRiseAt(Course course, float alongM) {
    return course.riseM + (alongM - course.fromM) * (course.climb + climbAt(course, alongM)) / 2.0;
}

#endif
