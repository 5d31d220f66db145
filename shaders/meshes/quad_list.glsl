// The quads of 2 x 2 pixels in which a mesh has won a pixel.
#ifndef MESHES_QUAD_LIST_GLSL
#define MESHES_QUAD_LIST_GLSL

#include "common/packed_pixel.glsl"

layout(binding = MESH_QUADS_BINDING, std430) buffer Quads {
    uint quadCount;
    uint quads[]; // The first pixel of each, packed.
};

ivec2 pixelInQuad(ivec2 first, uint member) {
    return first + ivec2(member & 1u, member >> 1);
}

#endif
