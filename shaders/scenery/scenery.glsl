// What the parts of the scenery share.
#ifndef SCENERY_SCENERY_GLSL
#define SCENERY_SCENERY_GLSL

#include "common/projection.glsl"
#include "common/tiles.glsl"

// Heights are as drawn.
layout(push_constant) uniform Scenery {
    vec3 waterColor;
    float eyeOverWaterM;
    // The south-west and north-east corners of a plane or a map, in its metres from the anchor.
    vec2 mapLow;
    vec2 mapHigh;
    float eyeOverBottomM; // Of the base.
    float clarityM;
    bool hasBed; // Whether the heights go on under the water.
    bool isEndless;
    // Both are in the space of `onSphere`, and of the water.
    float waterRadiusM;
    float eyeOverSphereM;
} scenery;

layout(binding = RADIANCE_BINDING, rgba16f) uniform image2D radianceImage;

// The distance to what a ray does not meet.
const float NEVER_M = 1e20;

// How far inside the edge of a plane a position lies.
float insideMapM(vec3 position) {
    if (!HAS_EDGES) return NEVER_M;
    vec2 placeM = latticeStepsTo(position) * camera.metresPerLattice;
    vec2 toEdgesM = min(placeM - scenery.mapLow, scenery.mapHigh - placeM);
    return min(toEdgesM.x, toEdgesM.y);
}

// Of the data under a position, over the anchor and before exaggeration.
float groundRiseUnder(vec3 position) {
    return shadedRiseAt(locate(position), shadingLevel(length(position)));
}

#endif
