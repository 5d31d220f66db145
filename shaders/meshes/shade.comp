#version 450
// Shades each pixel that a mesh has won. Four invocations take each quad of the list.

#include "meshes/contact.glsl"
#include "meshes/quad_list.glsl"
#include "meshes/surface.glsl"

#ifdef TO_PICTURE
layout(binding = MESH_TARGET_BINDING, rgba8) uniform writeonly image2D shadedImage;
#else
layout(binding = MESH_TARGET_BINDING, rgba16f) uniform writeonly image2D shadedImage;
#endif

vec4 shadeMesh(uint tag, ivec2 pixel, vec3 position) {
    Facet facet = facetOf(FOR_THE_EYE, tag);
    Instance instance = instances[facet.instance];
    MeshSurface surface = meshSurfaceAt(facet, instance, weightsAround(clipsForTheEye(facet), pixel, camera.sizePx));
    vec3 up = upAt(position);
#ifdef TO_PICTURE
    return vec4(vec3(LAMBERT_ALBEDO * max(dot(surface.normal * localFrame(up), LAMBERT_LIGHT), 0.0)), 1.0);
#else
    bool isRock = !HAS_USER_MESHES || (HAS_DETAIL && instance.label == uint(LABEL_ROCK));
    Surface ground = groundUnder(surface, position);
    if (isRock) surface = asRock(surface, ground);
    // With no alpha, it gets neither layers nor a sea bed's depth.
    if (!IS_LIT) return vec4(surface.color, 0.0);
    if (!isRock && meshMaterials[facet.material].isUnlit) return vec4(surface.color / look.exposure, 0.0);

    float contact = HAS_CONTACT ? contactOcclusionAt(pixel, position, surface.flatNormal, true) : 0.0;
    surface.occlusion = 1.0 - (1.0 - surface.occlusion) * (1.0 - CONTACT_DARKNESS * contact);
    bool facesSun = dot(surface.normal, look.toSun) > 0.0;
    // A rock is low enough to share the ground's horizon.
    if (!isRock) ground.light.isThere = false;
    float sunSeen = facesSun ? sunOnGround(ground, surface.flatNormal) : 1.0;
    Daylight daylight = daylightAt(riseOf(position), up);
    vec3 toEye = -normalize(position);
    if (!isRock) return vec4(lightFrom(surface, toEye, daylight, sunSeen), 0.0);
    float sun = sunSeen * gainOverLambert(surface.normal, toEye);
    return vec4(surface.color * lightOn(surface.normal, daylight, sun, surface.occlusion), 0.0);
#endif
}

void shadePixel(ivec2 pixel) {
    uint tag = isInFrame(pixel) ? imageLoad(tagsImage, pixel).r : 0u;
    if (tag > 0u) imageStore(shadedImage, pixel, shadeMesh(tag - 1u, pixel, seenAt(pixel).position));
}

void main() {
    const uint INVOCATIONS = WORKGROUP_WIDTH * WORKGROUP_HEIGHT;
    uint count = 4u * quadCount;
    uint index = gl_WorkGroupID.x * INVOCATIONS + gl_LocalInvocationIndex;
    if (index >= count) return;
    // Lavapipe 22 would run the body of a `for` once more, with every lane off.
    do {
        shadePixel(pixelInQuad(unpackPixel(quads[index / 4u]), index % 4u));
        index += gl_NumWorkGroups.x * INVOCATIONS;
    } while (index < count);
}
