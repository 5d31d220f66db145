// Culls a triangle, and fills it or hands it on.
#ifndef RASTER_TRIANGLE_GLSL
#define RASTER_TRIANGLE_GLSL

#include "raster/piece_list.glsl"

// A triangle whose box has no more pixels is filled by its own invocation. It was fitted to the time of a frame.
const int SMALL_BOX_PX = 128;
// In subpixels. See `areaBetween`.
const int LONG_SIDE = 1 << 15;

void cutIntoPieces(Triangle triangle, ivec2 low, ivec2 high) {
    ivec2 across = (high - low) / PIECE_SIDE + 1;
    uint index = atomicAdd(pieceCounts[pieceList()], uint(across.x * across.y));
    for (int y = low.y; y <= high.y; y += PIECE_SIDE) {
        for (int x = low.x; x <= high.x; x += PIECE_SIDE) {
            ivec2 from = ivec2(x, y);
            ivec2 to = min(from + PIECE_SIDE - 1, high);
            if (index < pieces.length()) {
                pieces[index] = Piece(triangle.a, triangle.b, triangle.c, packPixel(from), packPixel(to),
                                      triangle.depths, triangleTag());
            } else {
                fill(triangle, from, to, ivec2(0), ivec2(1), true);
            }
            index++;
        }
    }
}

// The front of a triangle is where its corners run anticlockwise. Returns whether it has left pieces to fill.
bool drawTriangle(Corner a, Corner b, Corner c) {
    ivec2 least = min(a.at, min(b.at, c.at));
    ivec2 most = max(a.at, max(b.at, c.at));
    // The pixel centres in its box. Most small triangles have none.
    ivec2 low = max((least + (1 << SUBPIXEL_BITS) - 1) >> SUBPIXEL_BITS, 0);
    ivec2 high = min(most >> SUBPIXEL_BITS, ivec2(targetSizePx()) - 1);
    if (any(greaterThan(low, high))) return false;

    bool isLong = any(greaterThanEqual(most - least, ivec2(LONG_SIDE)));
    float clockwiseArea = areaBetween(b.at - a.at, c.at - a.at, isLong).value;
    bool showsBack = clockwiseArea > 0.0;
    if (clockwiseArea == 0.0 || (showsBack && cullsBackFaces())) return false;
    Triangle triangle = Triangle(a.at, c.at, b.at, vec3(a.depth, c.depth, b.depth));
    if (showsBack) triangle = Triangle(a.at, b.at, c.at, vec3(a.depth, b.depth, c.depth));

    ivec2 boxPx = high - low + 1;
    bool isSmall = !isLong && boxPx.x * boxPx.y <= SMALL_BOX_PX;
    if (isSmall) {
        fill(triangle, low, high, ivec2(0), ivec2(1), false);
    } else {
        cutIntoPieces(triangle, low, high);
    }
    return !isSmall;
}

#endif
