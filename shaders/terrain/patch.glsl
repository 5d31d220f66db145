// The 48 bytes that each quadrant draw pushes.
#ifndef TERRAIN_PATCH_GLSL
#define TERRAIN_PATCH_GLSL

// On a globe, x and z are a face's u and v, from 0 to 1.
layout(push_constant) uniform TerrainPatchPushConstants {
    // Corner x (east), centre y (height), corner z (north), and the patch's size along x.
    vec4 worldPosSize;
    // LOD, finish / (finish - start) and 1 / (finish - start) of its morph zone, quadrant mask.
    vec4 lodMorphData;
    // World size x (on a globe, the radius), world size z (the face), maximum height, heightmap size.
    vec4 terrainParams;
} patchData;

#endif
