// The dust, sand and gravel of invented relief, as changes to the ground's own colour. All was chosen by eye.
#ifndef SHADE_REGOLITH_GLSL
#define SHADE_REGOLITH_GLSL

#include "shade/grain.glsl"
#include "shade/pebbles.glsl"

// Gravel is of cubes up to 6 cm, and lies in patches of a few metres. Larger stones are meshes.
const int GRAVEL_BITS = -4;
const int GRAVEL_PATCH_BITS = 1;

// Level beds of uneven thickness and tone, from -1 to 1. Each size fades out before a pixel spans it.
float strataAt(Surface surface, float wander) {
    float pixelM = length(surface.up * surface.perPixel) + 0.02 * pixelSizeM(surface);
    float sum = 0.0;
    for (float bedM = 64.0; bedM > 0.2 && bedM > pixelM; bedM /= 4.0) {
        float beds = (heightOf(surface) + wander) / bedM;
        uint key = uint(int(floor(beds))) + floatBitsToUint(bedM);
        float tone = mix(randomShares(key).x, randomShares(key + 1u).x, smoothstep(0.3, 0.7, fract(beds)));
        sum += (tone - 0.5) * smoothstep(1.0, 3.0, bedM / pixelM);
    }
    return sum;
}

vec3 greyer(vec3 albedo, float share) {
    return IS_LUNAR ? albedo : mix(albedo, dot(albedo, vec3(0.33)) * vec3(1.1, 1.0, 0.86), share);
}

// Stone is darker than the dust of Mars, and brighter than the weathered soil of the Moon.
vec3 stoneAlbedoUnder(vec3 dustAlbedo) {
    return greyer(dustAlbedo, 0.6) * (IS_LUNAR ? 1.25 : 0.62);
}

MaterialSample regolithMaterial(vec3 dustAlbedo, Surface surface, Grain grain) {
    float strength = min(look.detail, 1.0);
    float cover = surface.inventedCover * strength;
    float sand = IS_LUNAR ? 0.0 : smoothstep(0.6, 1.0, -cover);
    dustAlbedo = greyer(dustAlbedo, 0.4 * max(-cover, 0.0)) * exp2(cover * (cover > 0.0 ? 0.7 : 0.85));
    float slope = length(surface.slope);

    MaterialSample sampled;
    sampled.albedo = dustAlbedo * exp2(grain.mottle * vec3(0.09, 0.08, 0.07) + grain.grit * 0.14);
    sampled.bumpSlope = 0.012 * grain.mottleSlope + 0.07 * grain.gritSlope;

    // Dust settles on level ground and in hollows, and leaves steep ground and crests darker and greyer.
    float strata = strataAt(surface, 0.0) * smoothstep(0.03, 0.15, slope) * (IS_LUNAR ? 0.0 : strength);
    float exposed = slope * (1.0 + 0.5 * strata) - 0.9 * surface.hollow + 0.06 * grain.mottle;
    float bare = smoothstep(0.1, 0.8, exposed) * strength;
    sampled.albedo = mix(sampled.albedo, greyer(sampled.albedo, 0.35) * (IS_LUNAR ? 1.25 : 0.72), bare) * exp2(0.32 * strata);

    MaterialSample sandMaterial = MaterialSample(1.2 * dustAlbedo * exp2(0.07 * grain.grit), 0.025 * grain.gritSlope);
    sampled = mixSamples(sampled, sandMaterial, sand);

    vec3 stoneAlbedo = stoneAlbedoUnder(dustAlbedo);
    if (HAS_GRAIN && visibleShare(GRAVEL_BITS - 1, pixelSizeM(surface)) > 0.0) {
        float inPatch = smoothstep(-0.5, 0.6, tiledNoiseAt(surface.position, GRAVEL_PATCH_BITS).value);
        float chance = mix(0.08, IS_LUNAR ? 0.25 : 0.6, inPatch) * (1.0 - 0.97 * sand) * strength;
        sampled = withPebbles(sampled, surface, mix(stoneAlbedo, dustAlbedo, 0.4), GRAVEL_BITS, chance);
    }

    return sampled;
}

#endif
