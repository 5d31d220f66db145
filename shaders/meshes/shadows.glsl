// How much of the sun passes the meshes.
#ifndef MESHES_SHADOWS_GLSL
#define MESHES_SHADOWS_GLSL

#include "meshes/frame.glsl"

layout(binding = MESH_SHADOWS_BINDING) uniform sampler2DArray meshShadows;

// A mesh looks for shadows this many texels off its own surface, which would otherwise shade itself.
const float LIFT_TEXELS = 1.6;

// Three texels each way, weighted by a quadratic B-spline.
float sunInCascade(int cascade, vec3 position) {
    vec3 place = inCascade(cascade, position);
    vec2 middle = floor(place.xy);
    if (any(lessThan(middle, vec2(1.0))) || any(greaterThan(middle, meshFrame.cascades[cascade].size - 3.0))) return 1.0;
    vec2 share = place.xy - middle;
    vec2 before = 0.5 * (1.0 - share) * (1.0 - share);
    vec2 after = 0.5 * share * share;
    vec2 own = 1.0 - before - after;
    mat2x4 weights = mat2x4(vec4(before.x, own.x, after.x, 0.0), vec4(before.y, own.y, after.y, 0.0));

    float hidden = 0.0;
    for (int quarter = 0; quarter < 4; quarter++) {
        ivec2 step = 2 * ivec2(quarter & 1, quarter >> 1);
        vec3 at = vec3((middle + vec2(step)) / meshFrame.shadowMapSide, float(cascade));
        // An empty texel is 0, and what lies far behind the casters is less.
        vec4 isNearerSun = vec4(greaterThan(textureGather(meshShadows, at).wzxy, vec4(max(place.z, 0.0))));
        vec2 across = step.x == 0 ? weights[0].xy : weights[0].zw;
        vec2 down = step.y == 0 ? weights[1].xy : weights[1].zw;
        hidden += dot(isNearerSun, across.xyxy * down.xxyy);
    }
    return max(1.0 - hidden, 0.0);
}

// The cascades from `first` up to `end` serve depths that follow each other.
float sunInCascades(int first, int end, vec3 position, vec3 normal) {
    float depthM = depthAlongAxisM(position);
    int serving = -1;
    for (int cascade = first; cascade < end; cascade++) {
        vec2 servesM = meshFrame.cascades[cascade].servesM;
        if (depthM >= servesM.x && depthM < servesM.y) serving = cascade;
    }
    if (serving < 0) return 1.0;
    return sunInCascade(serving, position + normal * LIFT_TEXELS * meshFrame.cascades[serving].texelM);
}

// `normal` is that of a mesh, or zero for the ground and water, which are in no shadow map.
float sunPastMeshes(vec3 position, vec3 normal) {
    if (!HAS_MESHES) return 1.0;
    float seen = sunInCascades(0, meshFrame.scatterCascadeCount, position, normal);
    if (HAS_USER_MESHES) seen *= sunInCascades(meshFrame.scatterCascadeCount, meshFrame.cascadeCount, position, normal);
    return seen;
}

#endif
