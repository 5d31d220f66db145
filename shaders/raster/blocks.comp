#version 450
// CDLOD (Strugar, 2010) for the compute rasterisers. A workgroup draws a block of cells.
//
// Along x, the workgroups are a patch's blocks, quadrant after quadrant. With BATCHED defined, y and z count patches.

#include "raster/clip.glsl"
#include "terrain/block.glsl"

layout(local_size_x = RASTER_INVOCATIONS) in;

#ifdef BATCHED
#include "terrain/listed_patch.glsl"

layout(binding = PATCHES_BINDING, std430) readonly buffer Patches {
    TerrainPatchPushConstants patches[];
};

layout(push_constant) uniform Batch {
    uint patchCount;
};
#else
#include "terrain/patch.glsl"
#endif

shared vec4 clipPositions[BLOCK_VERTICES];
shared uint outsideOf[BLOCK_VERTICES];
shared Corner corners[BLOCK_VERTICES];

void placeBlockVertex(Patch node, Block block, int index) {
    GridVertex vertex = vertexOfBlock(block, index);
    precise vec4 clip = clipPosition(placeVertex(node, vertex.onGrid, vertex.role).position, vertex.role);
    clipPositions[index] = clip;
    outsideOf[index] = planesOutside(clip);
    corners[index] = snap(clip);
}

void drawBlockTriangle(Block block, int index) {
    ivec2 cell = ivec2(index / 2 % BLOCK_CELLS, index / 2 / BLOCK_CELLS);
    if (!hasCell(block, cell)) return;
    ivec3 of = triangleOfCell(cell, index % 2 == 0);

    uint someOutside = outsideOf[of.x] | outsideOf[of.y] | outsideOf[of.z];
    uint allOutside = outsideOf[of.x] & outsideOf[of.y] & outsideOf[of.z];
    if (someOutside == 0u) {
        drawTriangle(corners[of.x], corners[of.y], corners[of.z]);
    } else if (allOutside == 0u) {
        clipAndDraw(clipPositions[of.x], clipPositions[of.y], clipPositions[of.z]);
    }
}

void main() {
    Block block = blockOfPatch(int(gl_WorkGroupID.x));
#ifdef BATCHED
    uint patchIndex = gl_WorkGroupID.z * gl_NumWorkGroups.y + gl_WorkGroupID.y;
    if (patchIndex >= patchCount) return;
    TerrainPatchPushConstants patchData = patches[patchIndex];
    bool isDrawn = (int(patchData.lodMorphData.w) & (1 << block.quadrant)) != 0;
    if (!isDrawn) return;
#endif
    int index = int(gl_LocalInvocationIndex);
    if (index < BLOCK_VERTICES) {
        Patch node = unpackPatch(patchData.worldPosSize, patchData.lodMorphData, patchData.terrainParams);
        placeBlockVertex(node, block, index);
    }
    barrier();
    drawBlockTriangle(block, index);
}
