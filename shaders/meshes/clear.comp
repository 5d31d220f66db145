#version 450
// Empties as much of one shadow map as its cascade uses. The layer past the last cascade stands for the lists.

#define TO_SHADOWS
#include "raster/piece_list.glsl"

layout(local_size_x = WORKGROUP_WIDTH * WORKGROUP_HEIGHT) in;

void main() {
    ivec3 first = ivec3(gl_GlobalInvocationID) * ivec3(1, CLEARED_ROWS, 1);
    if (first.z == MOST_CASCADES && first.x < 4) {
        pieceCounts[first.x] = 0u;
        jobCounts[first.x] = 0u;
    }
    if (first.z == MOST_CASCADES && first.x < neededJobs.length()) neededJobs[first.x] = 0u;
    ivec2 size = first.z < meshFrame.cascadeCount ? ivec2(meshFrame.cascades[first.z].size) : ivec2(0);
    for (ivec3 texel = first; texel.y < first.y + CLEARED_ROWS; texel.y++) {
        if (all(lessThan(texel.xy, size))) imageStore(targetImage, texel, uvec4(0u));
    }
}
