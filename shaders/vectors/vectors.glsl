// What the three dispatches of the vectors pass share. `src/plan/vectors.rs` says what the vertices hold.
//
// "Ground" here means metres from the ground under the anchor, at height 0, as `groundOffset` gives.
#ifndef VECTORS_VECTORS_GLSL
#define VECTORS_VECTORS_GLSL

#include "common/projection.glsl"

layout(push_constant) uniform VectorFrame {
    // The ground under the anchor, in world space.
    ivec3 anchorWholeM;
    uint vertexCount;
    vec3 anchorFractionM;
    uint vectorCount;
    vec2 heightRangeM; // No ground lies outside, before exaggeration.
    float meshErrorPx;
} vectors;

struct VectorStyle {
    uint color; // Both are sRGB and alpha, in four bytes.
    uint fill;
    float halfWidthPx;
    float dotRadiusPx;
    int firstFillNode; // Negative without a fill.
};

layout(binding = VECTOR_STYLES_BINDING, std140) uniform VectorStyles {
    VectorStyle styles[MAX_VECTORS];
};

struct VectorVertex {
    ivec3 wholeM;
    uint vector;
    vec3 fractionM;
    uint role;
};

layout(binding = VECTOR_VERTICES_BINDING, std430) readonly buffer VectorVertices {
    VectorVertex vertices[];
};

// For each pixel, the stroke that covers most of it, and of equals the topmost: from the high bits down, its coverage,
// its vector, and whether it has that vector's colour or is the dark rim of a dot.
layout(binding = INK_BINDING, r32ui) uniform uimage2D inkImage;
const uint INK_COVERAGE_SHIFT = 16u;
const uint INK_VECTOR_SHIFT = 1u;
const uint INK_IS_COLORED = 1u;

// Whole metres are subtracted exactly, so what lies near the eye is exact to a fraction of a millimetre.
vec3 groundOf(ivec3 wholeM, vec3 fractionM) {
    return vec3(wholeM - vectors.anchorWholeM) + (fractionM - vectors.anchorFractionM);
}

vec3 groundOfVertex(uint index) {
    return groundOf(vertices[index].wholeM, vertices[index].fractionM);
}

vec3 upOverGround(vec3 ground) {
    return SHAPE == PLANE ? camera.anchorUp : camera.anchorUp + turnOverGround(ground);
}

// The picture is premultiplied, and the colour is not.
vec4 paintedOver(vec4 picture, vec4 color) {
    return mix(picture, vec4(color.rgb, 1.0), color.a);
}

#endif
