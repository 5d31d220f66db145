#version 450
// CDLOD (Strugar, 2010) for the hardware rasteriser. The forward path compiles it too, with FORWARD defined.

#include "terrain/patch.glsl"
#include "terrain/vertex.glsl"

#ifdef FORWARD
layout(location = 0) out vec3 outPosition;
layout(location = 1) out vec2 outOnGrid;
layout(location = 2) out float outMorph;
#endif
invariant gl_Position;

void main() {
    // There is no vertex buffer: the index is the vertex. See `src/render/grid.rs`.
    const int MASK = (1 << GRID_INDEX_BITS) - 1;
    ivec2 onGrid = ivec2(gl_VertexIndex, gl_VertexIndex >> GRID_INDEX_BITS) & MASK;
    int role = gl_VertexIndex >> (2 * GRID_INDEX_BITS);

    Patch node = unpackPatch(patchData.worldPosSize, patchData.lodMorphData, patchData.terrainParams);
    Vertex vertex = placeVertex(node, onGrid, role);
    gl_Position = clipPosition(vertex.position, role);
#ifdef FORWARD
    outPosition = vertex.position;
    outOnGrid = vec2(onGrid);
    outMorph = vertex.morph;
#endif
}
