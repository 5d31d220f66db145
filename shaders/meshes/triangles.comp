#version 450
// Draws one list of jobs. A team of invocations takes each job, with a triangle for each member.

#include "raster/clip.glsl"

layout(local_size_x = RASTER_INVOCATIONS) in;

void drawOwnTriangle() {
    uvec3 outside = uvec3(planesOutside(ownClips[0]), planesOutside(ownClips[1]), planesOutside(ownClips[2]));
    if ((outside.x | outside.y | outside.z) == 0u) {
        drawTriangle(snap(ownClips[0]), snap(ownClips[1]), snap(ownClips[2]));
    } else if ((outside.x & outside.y & outside.z) == 0u) {
        clipAndDraw(ownClips[0], ownClips[1], ownClips[2]);
    }
}

void main() {
    uint count = min(jobCounts[JOB_LIST], roomForJobs()) * JOB_TRIANGLES;
    uint tag = gl_GlobalInvocationID.x;
    if (tag >= count) return;
    // Lavapipe 22 would run the body of a `for` once more, with every lane off.
    do {
        uint lastMember = jobs[2u * (tag >> JOB_BITS) + JOB_LIST].y >> JOB_SHIFT;
        if (tag % JOB_TRIANGLES <= lastMember) {
            loadTriangle(tag);
            drawOwnTriangle();
        }
        tag += gl_NumWorkGroups.x * RASTER_INVOCATIONS;
    } while (tag < count);
}
