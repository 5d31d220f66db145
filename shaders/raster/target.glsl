// What the compute rasteriser draws into. The terrain's depth is here, and `meshes/target.glsl` has the others.
#ifndef RASTER_TARGET_GLSL
#define RASTER_TARGET_GLSL

#if defined(TO_SHADOWS) || defined(TO_MESH_DEPTH) || defined(TO_TAGS)
#define DRAWS_MESHES
#include "meshes/target.glsl"
#else
#include "common/frame.glsl"

layout(binding = DEPTH_BINDING, r32ui) uniform uimage2D depthImage;

// What a piece must remember of its triangle, which `loadTriangle` is later given.
uint triangleTag() {
    return 0u;
}

void loadTriangle(uint tag) {}

vec2 targetSizePx() {
    return camera.sizePx;
}

bool cullsBackFaces() {
    return CULLS_BACK_FACES;
}

// Which of the counts of pieces is in use.
int pieceList() {
    return camera.parity;
}

// `depth` is 1 at the near plane.
void plot(ivec2 pixel, float depth) {
    imageAtomicMax(depthImage, pixel, floatBitsToUint(depth * camera.nearDepth));
}
#endif

#endif
