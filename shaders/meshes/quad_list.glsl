// The quads of 2 x 2 pixels in which a mesh has won a pixel.
#ifndef MESHES_QUAD_LIST_GLSL
#define MESHES_QUAD_LIST_GLSL

layout(binding = MESH_QUADS_BINDING, std430) buffer Quads {
    uint quadCount;
    uint quads[]; // Each is its first pixel, with x in the low half and y in the high half.
};

ivec2 pixelInQuad(ivec2 first, uint member) {
    return first + ivec2(member & 1u, member >> 1);
}

#endif
