// Leaves ink along a short piece of a line, where the terrain does not hide it.
#ifndef VECTORS_STAMP_GLSL
#define VECTORS_STAMP_GLSL

#include "vectors/vectors.glsl"

layout(binding = DEPTH_BINDING) uniform sampler2D depthImage;

// A line is hidden or shown in steps of this length.
const float STEP_PX = 4.0;
const int MOST_STEPS = 64;
// Ground that is nearer by less than this many pixels' widths hides nothing. It lets lines lie on steep slopes.
const float DEPTH_SLACK_PX = 8.0;

struct OnScreen {
    vec2 pixel;
    float depthM; // Along the view's axis.
};

OnScreen onScreen(vec3 position) {
    vec4 clip = camera.positionToClip * vec4(position, 1.0);
    return OnScreen((clip.xy / clip.w * 0.5 + 0.5) * camera.sizePx, clip.w);
}

// The mesh may lie a little over the data, and so over the line. This is how far up the frame to look instead.
vec2 liftPx(vec3 position, OnScreen point) {
    float liftM = (vectors.meshErrorPx + 0.5) * camera.pixelAngle * point.depthM;
    return onScreen(position + upAt(position) * liftM).pixel - point.pixel;
}

// Only the middle of a line is tested. Its edges would sink into ground that is seen aslant.
bool isSeen(vec2 pixel, float depthM) {
    vec4 depths = textureGather(depthImage, pixel / camera.sizePx);
    float farthest = min(min(depths.x, depths.y), min(depths.z, depths.w));
    if (farthest <= camera.skyDepth) return true;
    return camera.metresByDepth / farthest >= depthM * (1.0 - min(DEPTH_SLACK_PX * camera.pixelAngle, 0.05));
}

// With round ends. Past `coloredPx` from its middle, it is a dark rim.
void stamp(vec2 from, vec2 to, float halfWidthPx, float coloredPx, uint vector) {
    vec2 low = max(ceil(min(from, to) - halfWidthPx - 1.0), 0.0);
    vec2 high = min(max(from, to) + halfWidthPx, camera.sizePx - 1.0);
    vec2 along = to - from;
    vec2 perShare = along / max(dot(along, along), 1e-12);
    int rows = int(floor(high.y) - low.y) + 1;
    for (int row = 0; row < rows; row++) {
        // From afar, thousands of pieces fall on the same pixels, and their atomics would queue. So workgroups start on
        // different rows, and skip what others have inked meanwhile.
        float y = low.y + float((uint(row) + gl_WorkGroupID.x) % uint(rows));
        for (float x = low.x; x <= high.x; x++) {
            vec2 offset = vec2(x, y) + 0.5 - from;
            float awayPx = distance(offset, along * clamp(dot(offset, perShare), 0.0, 1.0));
            float coverage = clamp(halfWidthPx + 0.5 - awayPx, 0.0, min(2.0 * halfWidthPx, 1.0));
            if (coverage == 0.0) continue;
            uint ink = uint(coverage * 255.0 + 0.5) << INK_COVERAGE_SHIFT | vector << INK_VECTOR_SHIFT;
            if (awayPx <= coloredPx) ink |= INK_IS_COLORED;
            if (imageLoad(inkImage, ivec2(x, y)).r < ink) imageAtomicMax(inkImage, ivec2(x, y), ink);
        }
    }
}

bool missesFrame(vec2 from, vec2 to, float reachPx) {
    return any(lessThan(max(from, to), vec2(-reachPx))) || any(greaterThan(min(from, to), camera.sizePx + reachPx));
}

void drawPiece(vec3 fromPosition, vec3 toPosition, uint vector) {
    OnScreen from = onScreen(fromPosition);
    OnScreen to = onScreen(toPosition);
    float halfWidthPx = styles[vector].halfWidthPx;
    if (min(from.depthM, to.depthM) <= 0.0 || missesFrame(from.pixel, to.pixel, halfWidthPx + 1.0)) return;
    float steps = max(ceil(distance(from.pixel, to.pixel) / STEP_PX), 1.0);
    // Only a piece that all but touches the eye is longer, or one that drops down a sheer wall.
    float drawnSteps = min(steps, float(MOST_STEPS));
    vec2 lift = liftPx(fromPosition, from);
    for (float step = 0.0; step < drawnSteps; step++) {
        vec2 start = mix(from.pixel, to.pixel, step / steps);
        vec2 end = mix(from.pixel, to.pixel, (step + 1.0) / steps);
        float depthM = 1.0 / mix(1.0 / from.depthM, 1.0 / to.depthM, (step + 0.5) / steps);
        if (isSeen((start + end) / 2.0 + lift, depthM)) stamp(start, end, halfWidthPx, halfWidthPx + 1.0, vector);
    }
}

void drawDot(vec3 position, uint vector) {
    OnScreen point = onScreen(position);
    float radiusPx = styles[vector].dotRadiusPx;
    if (point.depthM <= 0.0 || radiusPx == 0.0 || missesFrame(point.pixel, point.pixel, radiusPx + 1.0)) return;
    if (!isSeen(point.pixel + liftPx(position, point), point.depthM)) return;
    // A small dot is all colour.
    stamp(point.pixel, point.pixel, radiusPx, max(0.8 * radiusPx - 0.5, 2.5), vector);
}

#endif
