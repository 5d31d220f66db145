// What one frame knows of its meshes. `src/render/blocks/mesh.rs` mirrors these blocks.
#ifndef MESHES_FRAME_GLSL
#define MESHES_FRAME_GLSL

#include "common/frame.glsl"

// One shadow map. Each row gives a coordinate from a position and a 1. Depth grows towards the sun.
struct Cascade {
    vec4 toColumn;
    vec4 toRow;
    vec4 toDepth;
    vec2 size;
    vec2 servesM;  // The range along the view's axis whose ground reads it.
    float texelM;
    bool isDue;  // Whether this frame draws it. If not, it holds what an earlier one drew.
};

// `src/plan/meshes.rs` says what the members hold.
struct ScatterRule {
    vec2 scales;
    vec2 heightsM;
    vec2 slopesDegrees;
    vec2 rockCover;  // 0 for all but rocks.
    float countPerM2;
    float reachM;
    int plotBits;  // A plot is 2^this lattice steps wide.
    int tileLevel;
    uint firstShape;
    uint shapeCount;
    int maskLayer;  // -1 for none.
    bool aligns;
};

layout(binding = MESH_FRAME_BINDING, std140) uniform MeshFrame {
    Cascade cascades[MOST_CASCADES];
    ScatterRule rules[MAX_SCATTER_RULES];
    int scatterCascadeCount;  // The rest are the models'.
    int cascadeCount;
    uint plotCount;
    float shadowMapSide;
} meshFrame;

// In texels, and then the depth.
vec3 inCascade(int cascade, vec3 position) {
    vec4 point = vec4(position, 1.0);
    float column = dot(meshFrame.cascades[cascade].toColumn, point);
    float row = dot(meshFrame.cascades[cascade].toRow, point);
    float depth = dot(meshFrame.cascades[cascade].toDepth, point);
    return vec3(column, row, depth);
}

float depthAlongAxisM(vec3 position) {
    return (camera.positionToClip * vec4(position, 1.0)).w;
}

#endif
