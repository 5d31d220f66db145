#version 450
// Fills the pieces of large triangles. A team of invocations takes each, and combs it 8 x 4 pixels at a time.
//
// Teams never talk among themselves, so the size of the GPU's subgroups does not matter.

#include "raster/piece_list.glsl"

layout(local_size_x = RASTER_INVOCATIONS) in;

const ivec2 COMB = ivec2(8, 4);
const uint TEAM_SIZE = COMB.x * COMB.y;

void main() {
    uint team = gl_GlobalInvocationID.x / TEAM_SIZE;
    int member = int(gl_GlobalInvocationID.x % TEAM_SIZE);
    ivec2 tooth = ivec2(member % COMB.x, member / COMB.x);
    uint teams = gl_NumWorkGroups.x * RASTER_INVOCATIONS / TEAM_SIZE;
    uint count = min(pieceCounts[pieceList()], pieces.length());
#ifndef DRAWS_MESHES
    if (gl_GlobalInvocationID.x == 0u) pieceCounts[1 - pieceList()] = 0u;
#endif
    for (uint index = team; index < count; index += teams) {
        Piece piece = pieces[index];
        loadTriangle(piece.tag);
        Triangle triangle = Triangle(piece.a, piece.b, piece.c, piece.depths);
        fill(triangle, unpackPixel(piece.low), unpackPixel(piece.high), tooth, COMB, true);
    }
}
