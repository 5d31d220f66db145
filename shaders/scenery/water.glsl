// A level sheet of water, with waves. Its numbers were chosen by eye.
#ifndef SCENERY_WATER_GLSL
#define SCENERY_WATER_GLSL

#include "atmosphere/rays.glsl"
#include "common/pattern.glsl"
#include "scenery/mirror.glsl"
#include "scenery/scenery.glsl"
#include "shade/daylight.glsl"
#include "shadows/march.glsl"

layout(binding = SKY_VIEW_BINDING) uniform sampler2DArray skyView;

// What water mirrors when it is seen from straight above.
const float LEAST_REFLECTANCE = 0.02;
// Waves are noise from cubes of 16 m down to 25 cm, and each size has about this slope.
const int LONGEST_WAVE_BITS = 4;
const int SHORTEST_WAVE_BITS = -2;
const float WAVE_SLOPE = 0.055;
// Deep water's waves run at the root of this times their length: gravity over two pi.
const float DISPERSION_M_PER_S2 = 1.56;

// Of the ripples that are finer still.
const float RIPPLE_SLOPE = 0.035;
// The share of the waves' slopes that bends the mirrored land.
const float LAND_RIPPLING = 0.25;

// The true glint would burn out a wide band of the picture.
const float GLINT_SHARE = 0.35;
// Red fades first. At `clarityM`, about a twentieth of the green comes back from the bed.
const vec3 FADING_PER_CLARITY = vec3(4.0, 1.5, 1.3);
// An endless sea's bed falls away over this share of the map, so that its edge does not show.
const float SHELF_SHARE = 0.04;

// Along a unit vector, to where it crosses the water's level, from above or from below.
float distanceToWaterM(vec3 ray) {
    float stretch = length(onSphere(ray));
    float upward = dot(onSphere(ray), look.eyeUp) / stretch;
    float overM = SHAPE == PLANE ? scenery.eyeOverWaterM : scenery.eyeOverSphereM;
    if (SHAPE == PLANE) return upward * overM < 0.0 ? min(-overM / upward, NEVER_M) : NEVER_M;
    float radiusM = scenery.waterRadiusM;
    float lowestAtM = -(radiusM + overM) * upward;
    float gainM2 = overM * (overM + 2.0 * radiusM);
    float halfChordM2 = lowestAtM * lowestAtM - gainM2;
    if (halfChordM2 < 0.0 || (overM > 0.0 && lowestAtM < 0.0)) return NEVER_M;
    // The nearer root, with no difference of nearly equal numbers.
    float sumM = abs(lowestAtM) + sqrt(halfChordM2);
    return (overM > 0.0 || lowestAtM < 0.0 ? abs(gainM2) / sumM : sumM) / stretch;
}

// Before exaggeration, and negative on land. It goes by the data, so that shores do not move with the mesh.
float depthUnderM(vec3 position) {
    // A map that has the sea's surface has it at the very level, but for rounding.
    float roundingM = 0.05 + 1e-6 * abs(camera.anchorHeightM);
    return look.waterLevelM - camera.anchorHeightM - groundRiseUnder(position) + roundingM;
}

vec3 deepWaterLight(Daylight daylight, float sunSeen) {
    return scenery.waterColor * lightOn(daylight.up, daylight, mix(0.5, 1.0, sunSeen), 0.0);
}

// Light that has crossed some water.
vec3 throughWater(vec3 light, float pathM, vec3 deepLight) {
    return mix(deepLight, light, exp(-FADING_PER_CLARITY * min(pathM / scenery.clarityM, 50.0)));
}

struct Waves {
    vec3 normal;
    float unseenSlope2; // The mean square of the slopes that are too fine to see.
};

Waves wavesAt(vec3 position, vec3 up) {
    float distanceM = length(position);
    float pixelM = camera.pixelAngle * distanceM * inversesqrt(max(-dot(position, up) / distanceM, 0.002));
    vec3 slope = vec3(0.0);
    float unseenSlope2 = RIPPLE_SLOPE * RIPPLE_SLOPE;
    for (int bits = LONGEST_WAVE_BITS; bits >= SHORTEST_WAVE_BITS; bits--) {
        float visible = visibleShare(bits - 1, pixelM);
        // Each size runs its own way, and rises through the noise, so that it changes as it goes.
        vec3 way = 0.4 * (look.eyeUp + WORLD_TO_PATTERN[bits & 1]) + vec3(0.0, 0.6, 0.0);
        vec3 drift = way * (look.timeS * sqrt(DISPERSION_M_PER_S2 * powerOfTwo(bits)));
        if (visible > 0.0) slope += visible * WAVE_SLOPE * noiseAt(position - drift, bits).gradient * 0.6;
        unseenSlope2 += (1.0 - visible * visible) * WAVE_SLOPE * WAVE_SLOPE;
    }
    return Waves(normalize(up - slope + up * dot(slope, up)), unseenSlope2);
}

// By Schlick's approximation.
float reflectance(float facingCos) {
    return mix(pow(1.0 - clamp(facingCos, 0.0, 0.999), 5.0), 1.0, LEAST_REFLECTANCE);
}

// The sky's table is for the eye, which serves from low down. From high up, the sky counts as even.
vec3 mirroredSky(vec3 mirrored, Daylight daylight) {
    if (!HAS_AIR) return daylight.sky;
    AirRay ray = rayAlong(mirrored + look.eyeUp * max(0.02 - dot(mirrored, look.eyeUp), 0.0));
    vec3 fromEye = textureLod(skyView, vec3(coordinatesOf(ray), 0.0), 0.0).rgb;
    return mix(fromEye, daylight.sky, smoothstep(0.1, 1.0, scenery.eyeOverWaterM / look.rayleighHeightM));
}

// The share of sunlight that unseen waves send to the eye, if their slopes are spread as a Gaussian.
float glint(Waves waves, vec3 ray) {
    vec3 halfway = normalize(look.toSun - ray);
    float cos2 = pow(max(dot(halfway, waves.normal), 0.01), 2.0);
    float facets = exp((1.0 - 1.0 / cos2) / waves.unseenSlope2) / (waves.unseenSlope2 * cos2 * cos2);
    return facets * reflectance(dot(halfway, look.toSun)) / (4.0 * max(-dot(ray, waves.normal), 0.15));
}

// `position` is on the water, and `bedLight` comes from `depthM` under it.
vec3 shadeWater(vec3 position, vec3 bedLight, float depthM) {
    vec3 ray = normalize(position);
    Daylight daylight = daylightAt(riseOf(position), upAt(position));
    float sunSeen = HAS_SHADOWS && insideMapM(position) > 0.0 ? sunlight(position, vec3(0.0)) : 1.0;
    Waves waves = wavesAt(position, daylight.up);
    // Light goes down to the bed and comes back, steeply both ways for being bent at the surface.
    vec3 fromBelow = throughWater(bedLight, 2.0 * depthM, deepWaterLight(daylight, sunSeen));

    // The waves that one sees are those that lean towards the eye.
    float facingCos = max(-dot(ray, waves.normal), 0.0);
    float leaning = 0.7 * sqrt(waves.unseenSlope2) * (1.0 - facingCos);
    vec3 mirrored = normalize(reflect(ray, waves.normal) + daylight.up * leaning);
    // Land is looked for in calmer water, since one ray cannot stand for all that a rough pixel mirrors.
    vec4 land = mirroredLand(position, reflect(ray, normalize(mix(daylight.up, waves.normal, LAND_RIPPLING))));
    vec3 fromAbove = mix(mirroredSky(mirrored, daylight), land.rgb, land.a);
    vec3 light = mix(fromBelow, fromAbove, reflectance(facingCos + leaning));
    float mirroredSun = glint(waves, ray) * (1.0 - land.a);
    if (!IS_PHYSICAL) mirroredSun /= 1.0 / GLINT_SHARE + mirroredSun;
    return light + daylight.sun * (sunSeen * mirroredSun);
}

// How deep the bed that is seen at `position` looks.
float apparentDepthM(vec3 position, float depthM) {
    if (!scenery.hasBed) return NEVER_M;
    if (!HAS_EDGES || !scenery.isEndless) return depthM;
    float shelfM = SHELF_SHARE * distance(scenery.mapLow, scenery.mapHigh);
    return depthM / max(smoothstep(0.0, shelfM, insideMapM(position)), 1e-6);
}

#endif
