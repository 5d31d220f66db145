#version 450
// Starts the meshes' depth from the terrain's, with no triangle on any pixel.

#include "common/depth.glsl"
#include "meshes/quad_list.glsl"

layout(binding = MESH_TARGET_BINDING, r32ui) uniform writeonly uimage2D targetImage;
layout(binding = MESH_TAGS_BINDING, r32ui) uniform writeonly uimage2D tagsImage;

void main() {
    ivec2 pixel = thisPixel();
    if (!isInFrame(pixel)) return;
    if (pixel == ivec2(0)) quadCount = 0u;
    imageStore(targetImage, pixel, uvec4(floatBitsToUint(texelFetch(depthImage, pixel, 0).r)));
    imageStore(tagsImage, pixel, uvec4(0u));
}
