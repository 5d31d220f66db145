#version 450
// Lists the quads that meshes show in, and darkens the ground that lies against one. One shader does both, to spare a
// second pass over the frame.

#include "common/projection.glsl"
#include "meshes/contact.glsl"
#include "meshes/quad_list.glsl"

#ifndef TO_PICTURE
layout(binding = MESH_TARGET_BINDING, rgba16f) uniform image2D radianceImage;

void darkenGround(ivec2 pixel) {
    Seen seen = seenAt(pixel);
    if (!HAS_CONTACT || !seen.isGround || imageLoad(tagsImage, pixel).r > 0u) return;
    float contact = contactOcclusionAt(pixel, seen.position, upAt(seen.position), false);
    if (contact == 0.0) return;
    float shareLeft = 1.0 - CONTACT_DARKNESS * contact;
    imageStore(radianceImage, pixel, imageLoad(radianceImage, pixel) * vec4(vec3(shareLeft), 1.0));
}
#endif

void listQuad(ivec2 first) {
    uint tags = 0u;
    for (uint member = 0u; member < 4u; member++) {
        tags |= imageLoad(tagsImage, min(pixelInQuad(first, member), ivec2(camera.sizePx) - 1)).r;
    }
    if (tags > 0u) quads[atomicAdd(quadCount, 1u)] = packPixel(first);
}

void main() {
    ivec2 pixel = thisPixel();
    if (!isInFrame(pixel)) return;
    if ((pixel & 1) == ivec2(0)) listQuad(pixel);
#ifndef TO_PICTURE
    darkenGround(pixel);
#endif
}
