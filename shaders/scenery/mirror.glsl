// What water mirrors of the land and of what stands on it, found by marching over the frame's depth.
#ifndef SCENERY_MIRROR_GLSL
#define SCENERY_MIRROR_GLSL

#include "common/depth.glsl"
#include "scenery/scenery.glsl"

const int MIRROR_STEPS = 40;
const int MIRROR_HALVINGS = 5;

// Ground hides a ray that passes behind it by no more than this share of its distance. Farther back, the ray goes on.
const float THICKNESS_SHARE = 0.25;

// What is mirrored fades over this share of the frame's edges, beyond which nothing is known.
const float EDGE_FADE = 0.04;

// From -1 to 1 across the frame, and the depth. All three change evenly along a ray's track on the screen.
vec3 onScreen(vec4 clip) {
    return vec3(clip.xy, camera.metresByDepth) / clip.w;
}

ivec2 pixelAt(vec3 point) {
    return ivec2(min((point.xy * 0.5 + 0.5) * camera.sizePx, camera.sizePx - 1.0));
}

bool isBehindLand(vec3 point) {
    return texelFetch(depthImage, pixelAt(point), 0).r > max(point.z, camera.skyDepth);
}

// The light from along a ray that leaves the water, and in alpha how much of the sky it hides.
vec4 mirroredLand(vec3 position, vec3 way) {
    vec4 start = camera.positionToClip * vec4(position, 1.0);
    vec4 perM = camera.positionToClip * vec4(way, 0.0);
    // A ray that comes towards the eye is followed halfway to it.
    vec3 from = onScreen(start);
    vec3 track = onScreen(start + perM * min(1e3 * start.w, 0.5 * start.w / max(-perM.w, 1e-9))) - from;
    vec2 toEdges = (1.0 - sign(track.xy) * from.xy) / max(abs(track.xy), 1e-9);
    track *= clamp(min(toEdges.x, toEdges.y), 0.0, 1.0);

    float before = 0.0;
    for (int count = 1; count <= MIRROR_STEPS; count++) {
        // The shore is mirrored close by, so the first steps are short.
        float after = pow(float(count) / float(MIRROR_STEPS), 1.6);
        if (isBehindLand(from + track * after)) {
            float behind = after;
            for (int halving = 0; halving < MIRROR_HALVINGS; halving++) {
                float middle = (before + behind) / 2.0;
                if (isBehindLand(from + track * middle)) behind = middle;
                else before = middle;
            }
            vec3 point = from + track * behind;
            ivec2 pixel = pixelAt(point);
            bool isThere = point.z > (1.0 - THICKNESS_SHARE) * texelFetch(depthImage, pixel, 0).r;
            // Only pixels under water are being written, so these hold still.
            bool isDry = scenery.eyeOverWaterM + riseOf(seenAt(pixel).position) > 0.1;
            float fromEdge = 1.0 - max(abs(point.x), abs(point.y));
            if (isThere && isDry) {
                return vec4(imageLoad(radianceImage, pixel).rgb, smoothstep(0.0, 2.0 * EDGE_FADE, fromEdge));
            }
        }
        before = after;
    }
    return vec4(0.0);
}

#endif
