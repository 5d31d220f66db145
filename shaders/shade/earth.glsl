// Computed grass, scree, rock, snow and beaches, placed by height and slope. All was chosen by eye.
#ifndef SHADE_EARTH_GLSL
#define SHADE_EARTH_GLSL

#include "shade/grain.glsl"
#include "shade/pebbles.glsl"

const vec3 LUSH_GRASS = vec3(0.058, 0.115, 0.032);
const vec3 DRY_GRASS = vec3(0.17, 0.17, 0.062);
const vec3 SOIL = vec3(0.11, 0.08, 0.05);
const vec3 SCREE = vec3(0.23, 0.205, 0.175);
const vec3 ROCK = vec3(0.17, 0.155, 0.14);
const vec3 SNOW = vec3(0.84, 0.86, 0.9);
const vec3 BEACH = vec3(0.46, 0.39, 0.26);

// As shares of the ramp's range of heights.
const float GRASS_LINE = 0.58;
const float SNOW_LINE = 0.74;

// Where snow lasts through the summer, roughly: 5200 m in the tropics, 2900 m in the Alps, and the coast near the poles.
float snowLineM(Surface surface) {
    float latitudeSin = SHAPE == PLANE ? look.latitudeSin : surface.up.z;
    return mix(5200.0, 300.0, smoothstep(15.0, 78.0, degrees(asin(min(abs(latitudeSin), 1.0)))));
}

// What moves the borders between materials. Unlike the grain, it stays the same as the camera nears.
float raggednessAt(Surface surface) {
    float pixelM = pixelSizeM(surface);
    float sum = 0.0;
    float share = 1.0;
    for (int bits = look.coarsestGrainBits + 3; bits >= look.coarsestGrainBits - 3; bits -= 2) {
        sum += share * fadedNoiseAt(surface.position, bits, pixelM);
        share *= 0.7;
    }
    return sum * min(look.grain, 1.0);
}

// From 0 to 1 as `value` passes 0. The border is sharp from close by, and soft where a pixel holds both sides. With no
// grain to fray it, a sharp one would look painted.
float past(float value, Surface surface) {
    if (!HAS_GRAIN) return smoothstep(-1.5, 1.5, value);
    float blur = clamp(pixelSizeM(surface) * powerOfTwo(-look.coarsestGrainBits), 0.04, 1.0);
    return smoothstep(-blur, blur, value);
}

// Blades are thin and upright, so their noise is drawn out along the vertical, and leans with its tuft.
float bladesAt(Surface surface, Grain grain) {
    float visible = visibleShare(-6, pixelSizeM(surface));
    if (!HAS_GRAIN || visible == 0.0) return 0.0;
    vec3 lean = noiseAt(surface.position, -3).gradient;
    return visible * noiseAt(surface.position + 0.035 * lean, -6).value;
}

MaterialSample grassMaterial(Surface surface, Grain grain, float dryness) {
    vec3 albedo = mix(LUSH_GRASS, DRY_GRASS, clamp(dryness + 0.13 * grain.mottle + 0.1 * grain.grit, 0.0, 1.0));
    float blades = bladesAt(surface, grain) + 0.5 * grain.grit;
    albedo = mix(albedo * exp2(0.12 * grain.mottle + 0.5 * blades), 0.5 * SOIL, 1.0 - smoothstep(-1.3, -0.5, blades));
    return MaterialSample(albedo, 0.03 * grain.mottleSlope + 0.14 * grain.gritSlope);
}

MaterialSample screeMaterial(Surface surface, Grain grain) {
    vec3 albedo = SCREE * exp2(0.1 * grain.mottle + 0.25 * grain.grit);
    MaterialSample sampled = MaterialSample(albedo, 0.035 * grain.mottleSlope + 0.12 * grain.gritSlope);
    if (!HAS_GRAIN) return sampled;
    sampled = withPebbles(sampled, surface, 1.15 * SCREE, -3, 0.95);
    return withPebbles(sampled, surface, 1.1 * albedo, 0, 0.6);
}

// Cracks run where a noise passes zero, and the rock steps there.
MaterialSample rockMaterial(Surface surface, Grain grain, float ragged) {
    vec3 albedo = ROCK * exp2((grain.mottle + ragged) * vec3(0.24, 0.2, 0.15) + 0.2 * grain.grit);
    MaterialSample sampled = MaterialSample(albedo, 0.14 * grain.mottleSlope + 0.08 * grain.gritSlope);
    if (!HAS_GRAIN) return sampled;
    float pixelM = pixelSizeM(surface);
    for (int bits = 3; bits >= -1 && visibleShare(bits - 2, pixelM) > 0.0; bits -= 2) {
        float visible = visibleShare(bits - 2, pixelM);
        Noise noise = noiseAt(surface.position, bits);
        float fromCrack = noise.value + 0.04 * grain.mottle + 0.01 * grain.grit;
        sampled.bumpSlope += visible * 0.22 * sign(fromCrack) * noise.gradient;
        sampled.albedo *= 1.0 - visible * 0.3 * (1.0 - smoothstep(0.0, 0.05, abs(fromCrack)));
    }
    return sampled;
}

// `heightShare` is from 0 to 1 along the ramp.
MaterialSample earthMaterial(Surface surface, Grain grain, float heightShare) {
    float slope = length(surface.slope);
    float ragged = HAS_GRAIN ? raggednessAt(surface) : 0.0;
    float rough = ragged + 0.12 * grain.mottle + 0.03 * grain.grit;
    // Each of these is 1 about a border's width inside its material.
    float intoRock = (slope - 0.72 + 0.25 * heightShare - 0.8 * surface.hollow) / 0.14 + rough;
    float intoScree = max((heightShare - GRASS_LINE) / 0.07 + rough, intoRock + 0.9 * heightShare + 0.1);
    float intoSnow = (heightShare - SNOW_LINE + 0.25 * clamp(surface.hollow, -0.2, 0.2)) / 0.05 - 0.8 * rough;
    float rock = past(intoRock, surface);
    float scree = past(intoScree, surface);
    float snow = past(min(intoSnow, 0.35 * intoSnow + 0.5 - intoRock), surface);

    MaterialSample sampled = MaterialSample(vec3(0.0), vec3(0.0));
    if (scree < 1.0) sampled = grassMaterial(surface, grain, 0.15 + 1.1 * heightShare + 0.16 * ragged - 2.0 * surface.hollow);
    if (HAS_WATER) {
        float intoBeach = (look.waterLevelM + 1.5 - heightOf(surface)) / 0.8 + rough;
        MaterialSample beach = MaterialSample(BEACH * exp2(0.05 * grain.mottle + 0.1 * grain.grit), 0.04 * grain.gritSlope);
        sampled = mixSamples(sampled, beach, past(intoBeach, surface));
    }
    if (scree > 0.0 && rock < 1.0) sampled = mixSamples(sampled, screeMaterial(surface, grain), scree);
    if (rock > 0.0) sampled = mixSamples(sampled, rockMaterial(surface, grain, ragged), rock);
    return mixSamples(sampled, MaterialSample(SNOW, 0.02 * grain.mottleSlope + 0.03 * grain.gritSlope), snow);
}

#endif
