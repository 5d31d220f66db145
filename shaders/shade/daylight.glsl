// The light that falls on a place, in units where white ground that faces the sun gives 1.
#ifndef SHADE_DAYLIGHT_GLSL
#define SHADE_DAYLIGHT_GLSL

#include "common/air_tables.glsl"

// These two keep shadows and the night from being black, and were chosen by eye.
const float AIRLESS_AMBIENT = IS_PHYSICAL ? 0.0 : IS_LUNAR ? 0.012 : 0.045;
const float STARLIGHT = IS_PHYSICAL ? 0.0 : 0.002;
// Even level ground looks better with this share of the light from the ground round it.
const float LEAST_BOUNCE = IS_PHYSICAL ? 0.0 : 0.1;

struct Daylight {
    vec3 sun; // On ground that faces it.
    vec3 sky; // On level ground.
    vec3 up;
};

// `riseM` is over the anchor, as drawn.
Daylight daylightAt(float riseM, vec3 up) {
    float sunCos = dot(up, look.toSun);
    if (HAS_AIR) {
        float altitudeM = look.eyeAltitudeM + riseM;
        return Daylight(sunTransmittance(altitudeM, sunCos), skylight(altitudeM, sunCos) + STARLIGHT, up);
    }
    // On an airless globe, slopes past the terminator must not catch a sun that has set.
    float sun = IS_PHYSICAL && HAS_SHADOWS ? 1.0 : smoothstep(-0.08, 0.0, sunCos);
    float ambient = AIRLESS_AMBIENT * (0.15 + smoothstep(-0.1, 0.3, sunCos));
    return Daylight(vec3(sun), vec3(ambient), up);
}

// `sunSeen` is from 0 in full shadow to 1. `occlusion` is the share of the sky that other ground hides.
vec3 sunAndSkyOn(vec3 normal, Daylight daylight, float sunSeen, float occlusion) {
    vec3 direct = daylight.sun * (sunSeen * max(dot(normal, look.toSun), 0.0));
    // A slope sees less sky, and most of that on the sun's side.
    float openness = 0.5 + 0.5 * dot(normal, daylight.up);
    vec3 sky = daylight.sky * openness * (1.0 + 0.5 * dot(normal - daylight.up, look.toSun));
    return direct + sky * (1.0 - occlusion);
}

// The same, with what a slope gets from level, sunlit ground round it.
vec3 lightOn(vec3 normal, Daylight daylight, float sunSeen, float occlusion) {
    float groundShare = 0.5 - 0.5 * dot(normal, daylight.up) + LEAST_BOUNCE;
    vec3 onLevelGround = daylight.sun * max(dot(daylight.up, look.toSun), 0.0) + daylight.sky;
    vec3 bounce = look.groundAlbedo * onLevelGround * groundShare;
    return sunAndSkyOn(normal, daylight, sunSeen, occlusion) + bounce * (1.0 - occlusion);
}

#endif
