// How far a ray can go before any ground could be in its way, by the tiles' MinMax pyramids.
#ifndef SHADOWS_PEAKS_GLSL
#define SHADOWS_PEAKS_GLSL

#include "common/tiles.glsl"

// `src/plan/peaks.rs` has the layout.
layout(binding = PEAK_TILES_BINDING) uniform sampler2DArray peakTiles;

// A ray as it stands over one tile.
struct RayInTile {
    uint slot;
    vec2 at; // From 0 to 1 across the tile.
    vec2 perM; // How that changes along the ray.
    float heightM; // Before exaggeration.
    float dropM; // How far it sinks at most, across the whole tile.
};

// The way from here to the far side of one square of the pyramid.
struct Run {
    float lengthM;
    bool isClear;
};

// Through the largest square that the ray passes over, or else through the smallest, which it may not.
Run nextRun(RayInTile ray) {
    const int FINEST = 1 << PEAK_BITS;
    ivec2 finest = min(ivec2(ray.at * float(FINEST)), FINEST - 1);
    int clearBits = -1;
    // A square is no lower than those in it, so the last one that passes is the largest.
    for (int bits = 0; bits <= PEAK_BITS; bits++) {
        ivec2 texel = (finest >> bits) + ivec2((FINEST >> bits) - 1, 0);
        float peakM = texelFetch(peakTiles, ivec3(texel, ray.slot), 0).r;
        if (ray.heightM - ray.dropM / float(FINEST >> bits) > peakM) clearBits = bits;
    }
    int bits = max(clearBits, 0);
    ivec2 farSides = ((finest >> bits) + ivec2(greaterThan(ray.perM, vec2(0.0)))) << bits;
    vec2 toSidesM = abs(vec2(farSides) / float(FINEST) - ray.at) / max(abs(ray.perM), 1e-20);
    // A ray that runs along a side never crosses it.
    toSidesM = mix(toSidesM, vec2(1e30), lessThan(abs(ray.perM), abs(ray.perM.yx) * 1e-4));
    return Run(min(toSidesM.x, toSidesM.y), clearBits >= 0);
}

#endif
