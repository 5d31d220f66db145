#version 450
// Puts water and a plane's base in front of what they hide, and writes the depth of all that is then seen.

#include "common/alpha.glsl"
#include "common/depth.glsl"
#include "scenery/base.glsl"
#include "scenery/water.glsl"

layout(binding = SCENERY_DEPTH_BINDING, r32f) uniform writeonly image2D sceneryDepthImage;

// The nearest thing along a ray so far.
struct Hit {
    float distanceM;
    vec3 light;
    bool isOnMap;
    bool isWater;
};

Hit withWater(Hit hit, vec3 ray) {
    float distanceM = distanceToWaterM(ray);
    if (scenery.eyeOverWaterM < 0.0 && (scenery.isEndless || insideMapM(vec3(0.0)) > 0.0)) {
        vec3 deepLight = deepWaterLight(daylightAt(0.0, camera.anchorUp), 1.0);
        hit.light = throughWater(hit.light, min(distanceM, hit.distanceM), deepLight);
        return hit;
    }
    if (distanceM == NEVER_M) return hit;

    if (hit.isOnMap) {
        vec3 bed = ray * hit.distanceM;
        float depthM = depthUnderM(bed);
        if (depthM < 0.0) return hit;
        distanceM = min(distanceM, hit.distanceM);
        return Hit(distanceM, shadeWater(ray * distanceM, hit.light, apparentDepthM(bed, depthM)), true, true);
    }
    vec3 position = ray * distanceM;
    bool isOnMap = insideMapM(position) > 0.0;
    bool isWet = isOnMap ? depthUnderM(position) > 0.0 : scenery.isEndless;
    if (!isWet || distanceM > hit.distanceM) return hit;
    // A model, or a wall of the base, may stand in it.
    float depthM = hit.distanceM == NEVER_M ? NEVER_M : (hit.distanceM - distanceM) * abs(dot(ray, upAt(position)));
    return Hit(distanceM, shadeWater(position, hit.distanceM == NEVER_M ? vec3(0.0) : hit.light, depthM), isOnMap, true);
}

// Over the base's walls, the water is cut through too.
Hit withBase(Hit hit, vec3 ray, bool meetsNothing) {
    Entry entry = entryOf(ray);
    if (entry.distanceM >= hit.distanceM) return hit;
    bool isUnderWater = HAS_WATER && scenery.eyeOverWaterM + riseOf(ray * entry.distanceM) < 0.0;
    if (meetsBase(entry, ray, meetsNothing && !isUnderWater)) {
        return Hit(entry.distanceM, shadeBase(entry, ray), false, false);
    }
    if (!isUnderWater || scenery.isEndless) return hit;
    Daylight daylight = daylightAt(riseOf(ray * entry.distanceM), upAt(ray * entry.distanceM));
    return Hit(entry.distanceM, deepWaterLight(daylight, 1.0), false, true);
}

void main() {
    ivec2 pixel = thisPixel();
    if (!isInFrame(pixel)) return;
    Seen seen = seenAt(pixel);
    vec3 ray = normalize(seen.position);
    // A mesh has no alpha.
    vec4 radiance = imageLoad(radianceImage, pixel);
    Hit hit = Hit(seen.isGround ? length(seen.position) : NEVER_M, radiance.rgb, seen.isGround && radiance.a > 0.0, false);
    if (HAS_BASE) hit = withBase(hit, ray, !seen.isGround);
    if (HAS_WATER) hit = withWater(hit, ray);

    float alongAxisM = hit.distanceM / length(rayThrough(centreOf(pixel)));
    float depth = hit.distanceM == NEVER_M ? 0.0 : camera.metresByDepth / alongAxisM;
    imageStore(sceneryDepthImage, pixel, vec4(depth));
    imageStore(radianceImage, pixel, vec4(hit.light, alphaOf(hit.isOnMap, hit.isWater)));
}
