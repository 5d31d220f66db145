// A block of 8 x 8 cells of a quadrant, which is a workgroup's share of the terrain: first an invocation places each of its
// 81 vertices, and then one takes each of its 128 triangles.
#ifndef TERRAIN_BLOCK_GLSL
#define TERRAIN_BLOCK_GLSL

#include "terrain/vertex.glsl"

const int BLOCK_VERTICES_ACROSS = BLOCK_CELLS + 1;
const int BLOCK_VERTICES = BLOCK_VERTICES_ACROSS * BLOCK_VERTICES_ACROSS;

struct Block {
    int quadrant;
    ivec2 firstCell; // In the quadrant.
    bool isSkirt;
};

// A vertex of the shared grid.
struct GridVertex {
    ivec2 onGrid; // The column and the row in the patch.
    int role;
};

// A patch's blocks are numbered quadrant after quadrant. A skirt is one more row of them.
Block blockOfPatch(int number) {
    int acrossBits = findMSB(camera.grid / 2 / BLOCK_CELLS);
    int across = 1 << acrossBits;
    int row = number >> acrossBits;
    int column = number & (across - 1);
    int quadrant = HAS_SKIRTS ? row / (across + 1) : row >> acrossBits;
    row -= quadrant * (across + int(HAS_SKIRTS));
    return Block(quadrant, ivec2(column, row) * BLOCK_CELLS, HAS_SKIRTS && row == across);
}

// A point on one of a quadrant's four edges, going round anticlockwise.
ivec2 onRim(int edge, int along) {
    int side = camera.grid / 2;
    if (edge == 0) return ivec2(along, 0);
    if (edge == 1) return ivec2(side, along);
    if (edge == 2) return ivec2(side - along, side);
    return ivec2(0, side - along);
}

GridVertex vertexOfBlock(Block block, int number) {
    ivec2 inBlock = ivec2(number % BLOCK_VERTICES_ACROSS, number / BLOCK_VERTICES_ACROSS);
    ivec2 inQuadrant = block.firstCell + inBlock;
    int role = ROLE_GROUND;
    if (block.isSkirt) {
        // Each pair of rows is the bottom and the top of a strip, along one edge of the quadrant.
        inQuadrant = onRim(inBlock.y / 2, inQuadrant.x);
        role = inBlock.y % 2 == 0 ? ROLE_SKIRT_BOTTOM : ROLE_SKIRT_TOP;
    }
    ivec2 quadrantCorner = ivec2(block.quadrant & 1, block.quadrant >> 1) * (camera.grid / 2);
    return GridVertex(quadrantCorner + inQuadrant, role);
}

// A skirt's block has nothing between its strips.
bool hasCell(Block block, ivec2 cell) {
    return !block.isSkirt || cell.y % 2 == 0;
}

// The numbers of its vertices in the block. A cell has the same two triangles as in `src/render/grid.rs`.
ivec3 triangleOfCell(ivec2 cell, bool isFirst) {
    int sw = cell.y * BLOCK_VERTICES_ACROSS + cell.x;
    int se = sw + 1;
    int nw = sw + BLOCK_VERTICES_ACROSS;
    int ne = nw + 1;
    return isFirst ? ivec3(sw, ne, nw) : ivec3(sw, se, ne);
}

#endif
