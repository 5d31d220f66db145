#version 450
// Draws one list of jobs. A team of invocations takes each job, with a triangle for each member.
//
// Few triangles cover a pixel. Drawing the depth lists those, and drawing the tags then takes no others.

#include "raster/clip.glsl"

layout(local_size_x = RASTER_INVOCATIONS) in;

// Returns whether it may cover a pixel.
bool drawOwnTriangle() {
    uvec3 outside = uvec3(planesOutside(ownClips[0]), planesOutside(ownClips[1]), planesOutside(ownClips[2]));
    if ((outside.x | outside.y | outside.z) == 0u) {
        bool hasPieces = drawTriangle(snap(ownClips[0]), snap(ownClips[1]), snap(ownClips[2]));
        return hasPieces || ownCoversPixel;
    }
    bool isPartlyInside = (outside.x & outside.y & outside.z) == 0u;
    if (isPartlyInside) clipAndDraw(ownClips[0], ownClips[1], ownClips[2]);
    return isPartlyInside;
}

void main() {
#ifdef TO_TAGS
    bool takesShown = jobCounts[SHOWN] <= roomForShown();
#else
    const bool takesShown = false;
#endif
    uint count = takesShown ? jobCounts[SHOWN] : min(jobCounts[JOB_LIST], roomForJobs()) * JOB_TRIANGLES;
    uint index = gl_GlobalInvocationID.x;
    if (index >= count) return;
    // Lavapipe 22 would run the body of a `for` once more, with every lane off.
    do {
        uint tag = takesShown ? shownTag(index) : index;
        uint lastMember = jobs[2u * (tag >> JOB_BITS) + JOB_LIST].y >> JOB_SHIFT;
        if (tag % JOB_TRIANGLES <= lastMember) {
            loadTriangle(tag);
            bool mayShow = drawOwnTriangle();
#ifdef TO_MESH_DEPTH
            if (mayShow) listShown(tag);
#endif
        }
        index += gl_NumWorkGroups.x * RASTER_INVOCATIONS;
    } while (index < count);
}
