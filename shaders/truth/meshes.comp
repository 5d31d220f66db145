#version 450
// The normal and the label of each pixel that a mesh has won.

#include "meshes/contact.glsl"
#include "meshes/surface.glsl"

layout(binding = MESH_TARGET_BINDING, rgba32f) uniform writeonly image2D truthImage;

void main() {
    ivec2 pixel = thisPixel();
    if (!isInFrame(pixel)) return;
    uint tag = imageLoad(tagsImage, pixel).r;
    if (tag == 0u) return;
    Facet facet = facetOf(FOR_THE_EYE, tag - 1u);
    Instance instance = instances[facet.instance];
    MeshSurface surface = meshSurfaceAt(facet, instance, weightsAround(clipsForTheEye(facet), pixel, camera.sizePx));
    vec3 normal = instance.label == uint(LABEL_ROCK) ? surface.flatNormal : surface.normal;
    imageStore(truthImage, pixel, vec4(normal * localFrame(upAt(seenAt(pixel).position)), instance.label));
}
