// From a position to the light that leaves it. The forward and the compute path both come here.
// Light is in units where white ground that faces the sun gives 1.
#ifndef SHADE_LIGHTING_GLSL
#define SHADE_LIGHTING_GLSL

#include "common/air_tables.glsl"
#include "shade/debug_views.glsl"
#include "shade/hook.glsl"
#include "shade/map_lines.glsl"
#include "shade/material.glsl"

// These two keep shadows and the night from being black, and were chosen by eye.
const float AIRLESS_AMBIENT = 0.045;
const float STARLIGHT = 0.002;

// What falls on a place: from the sun on ground that faces it, and from the sky on level ground.
struct Daylight {
    vec3 sun;
    vec3 sky;
};

Daylight daylightAt(Surface surface, float sunCos) {
    if (HAS_AIR) {
        float altitudeM = look.eyeAltitudeM + surface.riseM * camera.exaggeration;
        return Daylight(sunTransmittance(altitudeM, sunCos), skylight(altitudeM, sunCos) + STARLIGHT);
    }
    // On an airless globe, slopes past the terminator must not catch a sun that has set.
    float sun = smoothstep(-0.08, 0.0, sunCos);
    float ambient = AIRLESS_AMBIENT * (0.15 + smoothstep(-0.1, 0.3, sunCos));
    return Daylight(vec3(sun), vec3(ambient));
}

// Wide cells average slopes away. Where detail is invented anyway, the light gets them back.
float lostSlopeGain(Surface surface) {
    float cellM = camera.rootSizeM * exp2(-surface.level - float(TILE_BITS));
    return 1.0 + min(look.detail, 1.0) * clamp(0.5 * log2(cellM / 250.0), 0.0, 3.0);
}

// `sunSeen` is from 0 in full shadow to 1.
vec3 shadeGround(vec3 position, vec2 pixel, float sunSeen) {
    Surface surface = surfaceAt(position);
    if (MODE != MODE_SHADED) return debugColor(surface, pixel);

    vec3 normal = normalOf(surface, look.normalStrength * lostSlopeGain(surface));
    float sunCos = dot(surface.up, look.toSun);
    Daylight daylight = daylightAt(surface, sunCos);
    vec3 direct = daylight.sun * (sunSeen * max(dot(normal, look.toSun), 0.0));
    // A slope sees less sky, most of it on the sun's side, and some sunlit ground instead.
    float openness = 0.5 + 0.5 * dot(normal, surface.up);
    vec3 sky = daylight.sky * openness * (1.0 + 0.5 * dot(normal - surface.up, look.toSun));
    vec3 bounce = look.groundAlbedo * (daylight.sun * max(sunCos, 0.0) + daylight.sky) * (1.1 - openness);
    vec3 albedo = withCustomMaterial(albedoOf(surface), surface);
    return withMapLines(albedo * (direct + sky + bounce), surface);
}

#endif
