// From a position to the light that leaves it. The forward and the compute path both come here.
#ifndef SHADE_LIGHTING_GLSL
#define SHADE_LIGHTING_GLSL

#include "shade/daylight.glsl"
#include "shade/debug_views.glsl"
#include "shade/find_surface.glsl"
#include "shade/hook.glsl"
#include "shade/map_lines.glsl"
#include "shade/material.glsl"
#include "shade/reflectance.glsl"
#include "shadows/kept_light.glsl"

// The sun outshines the sky, so hollows would hardly show at noon. This share of their occlusion dims it too.
const float OCCLUDED_SUN = IS_PHYSICAL ? 0.0 : 0.45;

// Wide cells average slopes away. Where detail is invented anyway, the light gets them back.
float lostSlopeGain(Surface surface) {
    if (IS_PHYSICAL) return 1.0;
    float cellM = camera.rootSizeM * exp2(-surface.level - float(TILE_BITS));
    return 1.0 + min(look.detail, 1.0) * clamp(0.5 * log2(cellM / 250.0), 0.0, 3.0);
}

vec3 withBumps(vec3 normal, vec3 bumpSlope) {
    return normalize(normal - bumpSlope + normal * dot(bumpSlope, normal));
}

vec3 shadeGround(vec3 position, vec2 pixel) {
    Surface surface = visibleSurfaceAt(position);
    if (MODE != MODE_SHADED) return debugColor(surface, pixel);

    float sunSeen = sunOnGround(surface, vec3(0.0));
    float occlusion = MAY_MARCH && !surface.light.isThere ? occlusionAt(surface, false) : surface.light.occlusion;
    MaterialSample sampled = materialOf(surface);
    sampled.albedo = withCustomMaterial(sampled.albedo, surface);
    if (!IS_LIT) {
        float voidShare = voidShareAt(surface);
        return withMapLines(voidShare > 0.0 ? mix(sampled.albedo, voidAlbedo(surface), voidShare) : sampled.albedo, surface);
    }
    vec3 normal = withBumps(normalOf(surface, look.normalStrength * lostSlopeGain(surface)), sampled.bumpSlope);
    Daylight daylight = daylightAt(surface.riseM * camera.exaggeration, surface.up);
    float sun = sunSeen * (1.0 - OCCLUDED_SUN * occlusion) * gainOverLambert(normal, -normalize(position));
    vec3 falling = HAS_BOUNCE ? sunAndSkyOn(normal, daylight, sun, occlusion) : lightOn(normal, daylight, sun, occlusion);
    vec3 light = sampled.albedo * falling;

    // What fills a void is a guess, so none of its relief shows.
    float voidShare = voidShareAt(surface);
    if (voidShare > 0.0) light = mix(light, voidAlbedo(surface) * lightOn(surface.up, daylight, 1.0, 0.0), voidShare);
    return withMapLines(light, surface);
}

#endif
