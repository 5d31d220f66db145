// The 48 bytes of `terrain/patch.glsl`, for a shader that reads those of many patches from a buffer.
#ifndef TERRAIN_LISTED_PATCH_GLSL
#define TERRAIN_LISTED_PATCH_GLSL

struct TerrainPatchPushConstants {
    vec4 worldPosSize;
    vec4 lodMorphData;
    vec4 terrainParams;
};

#endif
