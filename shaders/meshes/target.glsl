// The three things that meshes are drawn into: the cascades with TO_SHADOWS, the depth with TO_MESH_DEPTH, and the
// tags with TO_TAGS. `raster/target.glsl` says what each function is for.
#ifndef MESHES_TARGET_GLSL
#define MESHES_TARGET_GLSL

#include "meshes/library.glsl"

#ifdef TO_SHADOWS
layout(binding = MESH_TARGET_BINDING, r32ui) uniform uimage2DArray targetImage;
const uint JOB_LIST = FOR_THE_SUN;
const int PIECE_LIST = 0;
#elif defined(TO_MESH_DEPTH)
layout(binding = MESH_TARGET_BINDING, r32ui) uniform uimage2D targetImage;
const uint JOB_LIST = FOR_THE_EYE;
const int PIECE_LIST = 1;
#else
layout(binding = MESH_TARGET_BINDING, r32ui) uniform uimage2D targetImage;
layout(binding = DEPTH_BINDING) uniform sampler2D depthImage;
const uint JOB_LIST = FOR_THE_EYE;
const int PIECE_LIST = 2;
#endif

// A triangle has won a pixel if it lies within this share of its depth, since two shaders may round apart.
const float SAME_DEPTH = 1e-6;

// Of the triangle that this invocation is drawing.
uint ownTag;
Facet ownFacet;
mat3x4 ownClips;
bool ownCoversPixel;

uint triangleTag() {
    return ownTag;
}

vec2 targetSizePx() {
    return JOB_LIST == FOR_THE_SUN ? meshFrame.cascades[ownFacet.cascade].size : camera.sizePx;
}

void loadTriangle(uint tag) {
    ownTag = tag;
    ownCoversPixel = false;
    ownFacet = facetOf(JOB_LIST, tag);
    if (JOB_LIST == FOR_THE_EYE) {
        ownClips = clipsForTheEye(ownFacet);
        return;
    }
    for (int corner = 0; corner < 3; corner++) {
        vec3 place = inCascade(ownFacet.cascade, ownFacet.corners[corner]);
        ownClips[corner] = vec4(place.xy / targetSizePx() * 2.0 - 1.0, place.z, 1.0);
    }
}

// The back of a sheet casts a shadow too.
bool cullsBackFaces() {
    return JOB_LIST == FOR_THE_EYE && (ownFacet.flags & uint(DOUBLE_SIDED_BIT)) == 0u;
}

int pieceList() {
    return PIECE_LIST;
}

bool isCutOut(ivec2 pixel) {
    if (!HAS_USER_MESHES || (ownFacet.flags & uint(CUT_OUT_BIT)) == 0u) return false;
    // Averaged over a whole pixel, thin leaves would fall under the cutoff and vanish.
    mat3 weights = weightsAround(ownClips, pixel, targetSizePx()) * mat3(1.0, 0.0, 0.0, 0.0, 0.25, 0.0, 0.0, 0.0, 0.25);
    float alpha = texelOf(ownFacet, BASE_COLOR_TEXTURE, weights).a * vertexColorOf(ownFacet, weights[0]).a;
    return alpha * meshMaterials[ownFacet.material].color.a < meshMaterials[ownFacet.material].cutoff;
}

void plot(ivec2 pixel, float depth) {
    ownCoversPixel = true;
#ifdef TO_SHADOWS
    if (!isCutOut(pixel)) imageAtomicMax(targetImage, ivec3(pixel, ownFacet.cascade), floatBitsToUint(depth));
#elif defined(TO_MESH_DEPTH)
    if (!isCutOut(pixel)) imageAtomicMax(targetImage, pixel, floatBitsToUint(depth * camera.nearDepth));
#else
    float won = texelFetch(depthImage, pixel, 0).r;
    if (abs(depth * camera.nearDepth - won) <= SAME_DEPTH * won) imageAtomicMax(targetImage, pixel, ownTag + 1u);
#endif
}

#endif
