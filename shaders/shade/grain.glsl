// Invented mottling and bumps, which keep magnified ground from looking flat.
#ifndef SHADE_GRAIN_GLSL
#define SHADE_GRAIN_GLSL

#include "common/pattern.glsl"
#include "shade/surface.glsl"

const int GRAIN_OCTAVES = 7;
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
    Grain grain = NO_GRAIN;
    if (!HAS_GRAIN) return grain;
    float finestBits = max(log2(pixelSizeM(surface)) + 0.5, float(FINEST_GRAIN_BITS - 1));
    for (int octave = 1; octave <= GRAIN_OCTAVES; octave++) {
        int bits = int(floor(finestBits)) + octave;
        if (bits > look.coarsestGrainBits) break;
        float aboveFinest = float(bits) - finestBits;
        float share = look.grain * min(aboveFinest, 1.0) * min((float(GRAIN_OCTAVES) - aboveFinest) / 2.0, 1.0);
        Noise noise = noiseAt(surface.position, bits);
        if (bits <= COARSEST_GRIT_BITS) {
            grain.grit += share * noise.value;
            grain.gritSlope += share * noise.gradient;
        } else {
            grain.mottle += share * noise.value;
            grain.mottleSlope += share * noise.gradient;
        }
    }
    return grain;
}

#endif
