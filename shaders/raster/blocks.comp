#version 450
// CDLOD (Strugar, 2010) for the compute rasterisers. A workgroup takes a block of 8 x 8 cells: first an invocation places
// each of its 81 vertices, and then one draws each of its 128 triangles.
//
// Along x, the workgroups are a patch's blocks, quadrant after quadrant. With BATCHED defined, y and z count patches.

#include "raster/clip.glsl"
#include "terrain/vertex.glsl"

layout(local_size_x = RASTER_INVOCATIONS) in;

#ifdef BATCHED
// As `terrain/patch.glsl` has it.
struct TerrainPatchPushConstants {
    vec4 worldPosSize;
    vec4 lodMorphData;
    vec4 terrainParams;
};

layout(binding = PATCHES_BINDING, std430) readonly buffer Patches {
    TerrainPatchPushConstants patches[];
};

layout(push_constant) uniform Batch {
    uint patchCount;
};
#else
#include "terrain/patch.glsl"
#endif

const int BLOCK_VERTICES = BLOCK_CELLS + 1;

shared vec4 clipPositions[BLOCK_VERTICES * BLOCK_VERTICES];
shared uint outsideOf[BLOCK_VERTICES * BLOCK_VERTICES];
shared Corner corners[BLOCK_VERTICES * BLOCK_VERTICES];

// Which part of a patch a workgroup draws.
struct Block {
    int quadrant;
    ivec2 firstCell; // In the quadrant.
    bool isSkirt;
};

Block thisBlock() {
    // Skirts are one more row of blocks.
    int acrossBits = findMSB(camera.grid / 2 / BLOCK_CELLS);
    int across = 1 << acrossBits;
    int row = int(gl_WorkGroupID.x) >> acrossBits;
    int column = int(gl_WorkGroupID.x) & (across - 1);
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

void placeBlockVertex(Patch node, Block block, int index) {
    ivec2 inBlock = ivec2(index % BLOCK_VERTICES, index / BLOCK_VERTICES);
    ivec2 inQuadrant = block.firstCell + inBlock;
    int role = ROLE_GROUND;
    if (block.isSkirt) {
        // Each pair of rows is the bottom and the top of a strip, along one edge of the quadrant.
        inQuadrant = onRim(inBlock.y / 2, inQuadrant.x);
        role = inBlock.y % 2 == 0 ? ROLE_SKIRT_BOTTOM : ROLE_SKIRT_TOP;
    }
    ivec2 quadrantCorner = ivec2(block.quadrant & 1, block.quadrant >> 1) * (camera.grid / 2);
    precise vec4 clip = clipPosition(placeVertex(node, quadrantCorner + inQuadrant, role).position, role);
    clipPositions[index] = clip;
    outsideOf[index] = planesOutside(clip);
    corners[index] = snap(clip);
}

void drawBlockTriangle(Block block, int index) {
    ivec2 cell = ivec2(index / 2 % BLOCK_CELLS, index / 2 / BLOCK_CELLS);
    bool isBetweenStrips = block.isSkirt && cell.y % 2 == 1;
    if (isBetweenStrips) return;
    int sw = cell.y * BLOCK_VERTICES + cell.x;
    int se = sw + 1;
    int nw = sw + BLOCK_VERTICES;
    int ne = nw + 1;
    // The same two triangles as in `src/render/grid.rs`.
    ivec3 of = index % 2 == 0 ? ivec3(sw, ne, nw) : ivec3(sw, se, ne);

    uint someOutside = outsideOf[of.x] | outsideOf[of.y] | outsideOf[of.z];
    uint allOutside = outsideOf[of.x] & outsideOf[of.y] & outsideOf[of.z];
    if (someOutside == 0u) {
        drawTriangle(corners[of.x], corners[of.y], corners[of.z]);
    } else if (allOutside == 0u) {
        clipAndDraw(clipPositions[of.x], clipPositions[of.y], clipPositions[of.z]);
    }
}

void main() {
    Block block = thisBlock();
#ifdef BATCHED
    uint patchIndex = gl_WorkGroupID.z * gl_NumWorkGroups.y + gl_WorkGroupID.y;
    if (patchIndex >= patchCount) return;
    TerrainPatchPushConstants patchData = patches[patchIndex];
    bool isDrawn = (int(patchData.lodMorphData.w) & (1 << block.quadrant)) != 0;
    if (!isDrawn) return;
#endif
    int index = int(gl_LocalInvocationIndex);
    if (index < BLOCK_VERTICES * BLOCK_VERTICES) {
        Patch node = unpackPatch(patchData.worldPosSize, patchData.lodMorphData, patchData.terrainParams);
        placeBlockVertex(node, block, index);
    }
    barrier();
    drawBlockTriangle(block, index);
}
