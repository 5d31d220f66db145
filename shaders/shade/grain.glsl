// Invented mottling and bumps, which keep magnified ground from looking flat.
#ifndef SHADE_GRAIN_GLSL
#define SHADE_GRAIN_GLSL

#include "common/pattern.glsl"
#include "shade/surface.glsl"

const int GRAIN_OCTAVES = 6;
// Of cubes of 2 mm.
const int FINEST_GRAIN_BITS = -9;
// Octaves up to this size, which no heights hold, count as grit.
const int COARSEST_GRIT_BITS = -5;

// Sums of octaves, each of which is from -1 to 1.
struct Grain {
    float mottle;
    float grit;
    // The slopes of bumps that are as high as their cubes are wide.
    vec3 mottleSlope;
    vec3 gritSlope;
};

const Grain NO_GRAIN = Grain(0.0, 0.0, vec3(0.0), vec3(0.0));

// The octaves run from a pixel's size up, and fade in and out at the two ends.
Grain grainAt(Surface surface) {
    if (!HAS_GRAIN) return NO_GRAIN;
    float finestBits = max(log2(pixelSizeM(surface)) + 0.5, float(FINEST_GRAIN_BITS - 1));
    int firstBits = int(floor(finestBits)) + 1;
    if (firstBits > look.coarsestGrainBits) return NO_GRAIN;
    vec3 inVolume = inNoiseVolume(surface.position, firstBits);
    float firstShare = 1.0 - fract(finestBits);
    vec4 sum = vec4(0.0);
    vec4 gritSum = vec4(0.0);
    for (int octave = 0; octave < GRAIN_OCTAVES; octave++) {
        int bits = firstBits + octave;
        float aboveFinest = firstShare + float(octave);
        float share = min(aboveFinest, 1.0) * clamp(float(GRAIN_OCTAVES) - aboveFinest, 0.0, 1.0);
        sum += (bits > look.coarsestGrainBits ? 0.0 : share) * readNoise(inVolume * powerOfTwo(-octave), bits);
        if (bits <= COARSEST_GRIT_BITS) gritSum = sum;
    }
    vec4 mottle = look.grain * (sum - gritSum);
    vec4 grit = look.grain * gritSum;
    return Grain(mottle.w, grit.w, WORLD_TO_PATTERN * mottle.xyz, WORLD_TO_PATTERN * grit.xyz);
}

#endif
