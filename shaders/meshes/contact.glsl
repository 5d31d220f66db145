// How much of the sky the meshes hide from what lies close beside them, judged from the frame's depth.
#ifndef MESHES_CONTACT_GLSL
#define MESHES_CONTACT_GLSL

#include "common/depth.glsl"
#include "common/noise.glsl"

layout(binding = MESH_TAGS_BINDING, r32ui) uniform readonly uimage2D tagsImage;

// The share of the ground's light that it loses where a mesh hides all of its sky.
const float CONTACT_DARKNESS = 0.7;

const bool HAS_CONTACT = HAS_OCCLUSION && IS_LIT && MODE == MODE_SHADED && !IS_PHYSICAL;

// The numbers of this file were chosen by eye. Taps lie on a spiral between two angles from the pixel.
const int CONTACT_TAPS = 4;
const vec2 CONTACT_ANGLES = vec2(0.002, 0.035);
// From one tap to the next it turns by the golden angle, and widens.
const float CONTACT_WIDENING = pow(CONTACT_ANGLES.y / CONTACT_ANGLES.x, 1.0 / float(CONTACT_TAPS));
const mat2 TO_NEXT_TAP = mat2(-0.737369, 0.675490, -0.675490, -0.737369) * CONTACT_WIDENING;
const float CONTACT_GAIN = 2.2;

// From 0 to 1. The ground does not count against itself, since `occlusionAt` has seen to that.
float contactOcclusionAt(ivec2 pixel, vec3 position, vec3 normal, bool isOnMesh) {
    uvec2 inPicture = uvec2(pixel + camera.cornerPx);
    // Irrational steps spread the taps of neighbouring pixels evenly.
    vec2 byColumn = vec2(inPicture.x) * vec2(0.7548777, 0.618034);
    vec2 byPixel = byColumn + vec2(inPicture.y) * vec2(0.5698403, 0.2360680);
    // Each sample of a pixel has another lens, and so other taps.
    float byLens = fract(dot(camera.rayAtOrigin, camera.rayPerX) / (camera.pixelAngle * camera.pixelAngle));
    vec2 noise = fract(byPixel + byLens);
    float distanceM = length(position);
    float sum = 0.0;
    float angle = CONTACT_ANGLES.x * pow(CONTACT_WIDENING, noise.y);
    vec2 offsetPx = vec2(cos(2.0 * PI * noise.x), sin(2.0 * PI * noise.x)) * angle / camera.pixelAngle;
    for (int tap = 0; tap < CONTACT_TAPS; tap++, angle *= CONTACT_WIDENING, offsetPx = TO_NEXT_TAP * offsetPx) {
        ivec2 other = ivec2(clamp(centreOf(pixel) + offsetPx, vec2(0.0), camera.sizePx - 1.0));
        if (!isOnMesh && imageLoad(tagsImage, other).r == 0u) continue;
        Seen seen = seenAt(other);
        vec3 apart = seen.position - position;
        float apartM = max(length(apart), 1e-6);
        // What stands far in front of the pixel is not beside it.
        float isBeside = 1.0 - smoothstep(2.0, 5.0, apartM / (angle * distanceM));
        if (seen.isGround) sum += isBeside * max(dot(apart, normal) / apartM - 0.15, 0.0);
    }
    return min(CONTACT_GAIN * sum / float(CONTACT_TAPS), 1.0);
}

#endif
