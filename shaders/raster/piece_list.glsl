// The list in which large triangles wait, cut into pieces of at most PIECE_SIDE pixels each way.
#ifndef RASTER_PIECE_LIST_GLSL
#define RASTER_PIECE_LIST_GLSL

#include "common/packed_pixel.glsl"
#include "raster/fill.glsl"

struct Piece {
    ivec2 a;
    ivec2 b;
    ivec2 c;
    uint low; // These two are packed pixels.
    uint high;
    vec3 depths;
    uint tag;
};

layout(binding = PIECES_BINDING, std430) buffer Pieces {
    // They count those that did not fit too. The terrain counts in one of the first two, and zeroes the other for the
    // next frame. Meshes have one for each target.
    uint pieceCounts[4];
    Piece pieces[];
};

#endif
