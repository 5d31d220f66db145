// Invented mottling, which keeps magnified ground from looking flat.
#ifndef SHADE_GRAIN_GLSL
#define SHADE_GRAIN_GLSL

#include "common/noise.glsl"
#include "shade/surface.glsl"

const int GRAIN_OCTAVES = 9;
// Grit and pebbles, too small for the heights, stand out more. Both numbers were chosen by eye.
const float GRIT_SIZE_M = 0.05;
const float GRIT_CONTRAST = 2.4;

// Value noise from -1 to 1 with cells of 2^bits lattice steps, continuous across faces and seams.
float latticeNoise(Spot spot, int bits) {
    ivec2 cell = spot.lattice >> bits;
    vec2 inCell = (vec2(spot.lattice - (cell << bits)) + spot.fraction) / float(1 << bits);
    int cellsAcross = LATTICE_SPAN >> bits;
    ivec4 columns = cell.x + ivec4(0, 1, 0, 1);
    ivec4 rows = cell.y + ivec4(0, 0, 1, 1);
    if (SHAPE == EQUIRECTANGULAR) columns &= cellsAcross - 1;

    // A corner's key weighs its place along each world axis, so two faces agree on the corners that they share.
    ivec3 weights = ivec3(0x1B873593, 0x3D4D51CB, 0x68E31DA5);
    if (SHAPE == CUBE) weights = worldToFace(spot.face, weights);
    int alongNormal = (spot.face & 1) * cellsAcross;
    uvec4 keys = uvec4(columns * weights.x + rows * weights.y + alongNormal * weights.z + bits);
    vec4 corners = vec4(scramble(keys.x), scramble(keys.y), scramble(keys.z), scramble(keys.w));
    return bilinear(corners, smoothstep(0.0, 1.0, inCell)) * exp2(-31.0) - 1.0;
}

// A sum of octaves, each of which fades out before it shrinks to a pixel.
float grainAt(Surface surface) {
    float stepsPerX = length(surface.perPixel[0] * surface.gradients);
    float stepsPerY = length(surface.perPixel[1] * surface.gradients);
    // Nearer the short side of a pixel's footprint, so that grazing ground stays crisp.
    float pixelSteps = mix(min(stepsPerX, stepsPerY), max(stepsPerX, stepsPerY), 0.3);
    float finestBits = log2(pixelSteps) + 0.5;
    float sum = 0.0;
    for (int octave = 1; octave <= GRAIN_OCTAVES; octave++) {
        int bits = int(floor(finestBits)) + octave;
        if (bits < 0 || bits > look.coarsestGrainBits) continue;
        float aboveFinest = float(bits) - finestBits;
        float fade = min(aboveFinest, 1.0) * min((float(GRAIN_OCTAVES) - aboveFinest) / 3.0, 1.0);
        float cellM = camera.rootSizeM * exp2(float(bits - LATTICE_BITS));
        float contrast = cellM < GRIT_SIZE_M ? GRIT_CONTRAST : 1.0;
        sum += latticeNoise(surface.spot, bits) * contrast * fade;
    }
    return sum;
}

#endif
