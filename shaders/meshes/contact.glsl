// How much of the sky the meshes hide from what lies close beside them, judged from the frame's depth.
#ifndef MESHES_CONTACT_GLSL
#define MESHES_CONTACT_GLSL

#include "common/depth.glsl"
#include "common/noise.glsl"

layout(binding = MESH_TAGS_BINDING, r32ui) uniform readonly uimage2D tagsImage;

// Like the rest, these were chosen by eye. Taps lie on a spiral between two angles from the pixel.
const int CONTACT_TAPS = 6;
const vec2 CONTACT_ANGLES = vec2(0.002, 0.035);
const float GOLDEN_ANGLE = 2.39996;
const float CONTACT_GAIN = 2.2;

// From 0 to 1. The ground does not count against itself, since `occlusionAt` has seen to that.
float contactOcclusionAt(ivec2 pixel, vec3 position, vec3 normal, bool isOnMesh) {
    // Each sample of a pixel has another lens, and so other taps.
    uvec2 inPicture = uvec2(pixel + camera.cornerPx);
    vec2 noise = fract(vec2(inPicture.x) * vec2(0.7548777, 0.618034) + vec2(inPicture.y) * vec2(0.5698403, 0.2360680)
                       + fract(dot(camera.rayAtOrigin, camera.rayPerX) / (camera.pixelAngle * camera.pixelAngle)));
    float distanceM = length(position);
    float sum = 0.0;
    for (int tap = 0; tap < CONTACT_TAPS; tap++) {
        float angle = CONTACT_ANGLES.x * pow(CONTACT_ANGLES.y / CONTACT_ANGLES.x, (float(tap) + noise.y) / float(CONTACT_TAPS));
        float turn = 2.0 * PI * noise.x + GOLDEN_ANGLE * float(tap);
        ivec2 other = pixel + ivec2(round(vec2(cos(turn), sin(turn)) * angle / camera.pixelAngle));
        other = clamp(other, ivec2(0), ivec2(camera.sizePx) - 1);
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
