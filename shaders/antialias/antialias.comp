#version 450
// Averages each pixel over the last few frames, each of which saw another part of it.
//
// The ground is still, so the cameras tell which texel of an old frame lies within this pixel. Old frames are kept as
// they were drawn, and not blended into one, so nothing is filtered twice and a still view is quite still. A texel that
// is unlike the pixel's surroundings now was hidden, or has had a tile arrive. It is left out, and leaves no ghost.

#include "common/depth.glsl"
#include "common/dither.glsl"

layout(binding = PICTURE_BINDING, rgba8) uniform readonly image2D pictureImage;
layout(binding = HISTORY_BINDING, rgba8) uniform image2DArray historyImage;
layout(binding = ANTIALIASED_BINDING, rgba8) uniform writeonly image2D antialiasedImage;

layout(binding = REPROJECTION_BINDING, std140) uniform Reprojection {
    mat4 positionToPixel[HISTORY_FRAMES]; // For each frame of the history, the newest first, in x and y over w.
    vec2 jitterPx; // From the middle of a pixel to where this frame saw it.
    int ownLayer; // Which this frame replaces.
    int layersFilled;
} reprojection;

const float CODE = 1.0 / 255.0;
// Surroundings that differ by no more than this are left alone, which keeps their dither.
const float SMOOTH_SPREAD = 3.5 * CODE;

// Only a background can be transparent. With none, the driver drops all the work on alpha.
vec4 withKnownAlpha(vec4 codes) {
    return vec4(codes.rgb, HAS_BACKGROUND ? codes.a : 1.0);
}

// What the nine pixels round one hold.
struct Surroundings {
    vec4 least;
    vec4 most;
    mat2x4 perPixel; // How they change in x and in y.
};

Surroundings surroundingsOf(ivec2 pixel) {
    Surroundings around = Surroundings(vec4(1.0), vec4(0.0), mat2x4(0.0));
    for (int index = 0; index < 9; index++) {
        ivec2 step = ivec2(index % 3, index / 3) - 1;
        ivec2 other = clamp(pixel + step, ivec2(0), ivec2(camera.sizePx) - 1);
        vec4 codes = withKnownAlpha(imageLoad(pictureImage, other));
        around.least = min(around.least, codes);
        around.most = max(around.most, codes);
        if (step.x == 0 || step.y == 0) around.perPixel += outerProduct(codes, vec2(step) / 2.0);
    }
    return around;
}

float largest(vec4 values) {
    return max(max(values.r, values.g), max(values.b, values.a));
}

float largestOfColor(vec4 values) {
    return HAS_BACKGROUND ? largest(values) : max(max(values.r, values.g), values.b);
}

// A square is near enough to the sRGB curve for averaging, and a root undoes it.
vec4 lightOf(vec4 codes) {
    return vec4(codes.rgb * codes.rgb, codes.a);
}

vec4 averageAt(ivec2 pixel, vec4 own, Surroundings around) {
    // An edge moves with its nearer side. These two blocks hold the pixel and six of its neighbours.
    vec2 perPixel = 1.0 / camera.sizePx;
    vec2 corner = vec2(pixel) * perPixel;
    float nearestDepth = largest(max(textureGather(depthImage, corner), textureGather(depthImage, corner + perPixel)));
    // The middle of the pixel, as it would be with no jitter. The sky is infinitely far.
    bool isGround = nearestDepth > camera.skyDepth;
    vec3 ray = rayThrough(centreOf(pixel) - reprojection.jitterPx);
    vec4 position = vec4(ray, isGround ? nearestDepth / camera.metresByDepth : 0.0);
    vec4 middle = (around.least + around.most) / 2.0;
    vec4 halfSpread = around.most - middle;
    // A texel has no weight once it lies outside the surroundings' range by half of that range.
    float perUnlikeness = 2.0 / max(largestOfColor(halfSpread), 1e-6);

    vec4 light = lightOf(own);
    vec2 offsetPx = reprojection.jitterPx;
    float weights = 1.0;
    float movedWeights = 0.0;
    // With no branch in it, all of its loads are under way at once.
    for (int age = 1; age < HISTORY_FRAMES; age++) {
        int layer = (reprojection.ownLayer - age) & (HISTORY_FRAMES - 1);
        vec4 projected = reprojection.positionToPixel[age] * position;
        vec2 seenAt = projected.xy / max(projected.w, 1e-20);
        vec2 at = clamp(seenAt, vec2(0.0), camera.sizePx - 0.001);
        bool wasInFrame = projected.w > 0.0 && at == seenAt && age < reprojection.layersFilled;
        ivec2 texel = ivec2(at);
        vec4 codes = withKnownAlpha(imageLoad(historyImage, ivec3(texel, layer)));
        float unlikeness = largestOfColor(abs(codes - middle) - halfSpread);
        float weight = clamp(2.0 - unlikeness * perUnlikeness, 0.0, 1.0) * float(wasInFrame);
        if (texel != pixel) movedWeights += weight;
        light += weight * lightOf(codes);
        offsetPx += weight * (vec2(texel) + 0.5 - at);
        weights += weight;
    }
    // While the camera moves, the samples lie unevenly in the pixel. This takes their mean back to its middle.
    vec4 mean = vec4(sqrt(light.rgb / weights), light.a / weights);
    // The dithers of other pixels have averaged out, and bands would show.
    if (MODE == MODE_SHADED) mean.rgb += dither(pixel) * movedWeights / weights;
    return mean - around.perPixel * (offsetPx / weights);
}

void main() {
    ivec2 pixel = thisPixel();
    if (!isInFrame(pixel)) return;
    vec4 own = withKnownAlpha(imageLoad(pictureImage, pixel));
    Surroundings around = surroundingsOf(pixel);
    bool isSmooth = largestOfColor(around.most - around.least) < SMOOTH_SPREAD;
    imageStore(antialiasedImage, pixel, isSmooth ? own : averageAt(pixel, own, around));
    imageStore(historyImage, ivec3(pixel, reprojection.ownLayer), own);
}
