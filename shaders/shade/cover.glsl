// Each sample has a byte of cover. At levels that have data, it is 255 where the height was measured and 0 in a void. At
// deeper ones it is what was invented there: 0 for dark sand, COVER_SOIL for soil and 255 for bright dust.
#ifndef SHADE_COVER_GLSL
#define SHADE_COVER_GLSL

#include "shade/surface.glsl"

layout(binding = COVER_TILES_BINDING) uniform sampler2DArray coverTiles;

float coverInTile(TilePoint point) {
    vec2 texels = snappedForSampler(point.cell + point.share + 0.5);
    return textureLod(coverTiles, inColumn(point.heightSlot, texels, float(TILE_SAMPLES)), 0.0).r;
}

// From -1 for dark sand to 1 for bright dust. The tile lies deeper than any data.
float inventedCoverInTile(TilePoint point) {
    return (coverInTile(point) * 255.0 - float(COVER_SOIL)) / 127.0;
}

// From 0 where the heights are measured to 1 in a void.
float unmeasuredShareAt(Surface surface) {
    float inSource = 0.0;
    float inOverlays = 0.0;
    float weightLeft = 1.0;
    int finest = min(int(surface.level), min(camera.deepestTileLevel, look.deepestDataLevel));
    for (int level = finest; level >= 0 && weightLeft > 0.0; level--) {
        TilePoint point = findTile(surface.spot, level);
        float weight = point.weight * levelWeight(level, surface.level);
        if (weight == 0.0) continue;
        if (level > look.baseLevel) {
            // The source shows through a void in an overlay.
            inOverlays = max(inOverlays, weight * coverInTile(point));
        } else {
            inSource += weightLeft * weight * coverInTile(point);
            weightLeft *= 1.0 - weight;
        }
    }
    return 1.0 - smoothstep(0.45, 0.55, max(inSource, inOverlays));
}

// How much of a pixel is drawn as a void.
float voidShareAt(Surface surface) {
    return SHOWS_VOIDS ? unmeasuredShareAt(surface) : 0.0;
}

// From 0 to 1 across stripes that are 2^bits lattice steps apart.
float stripes(Spot spot, int bits) {
    int steps = (spot.lattice.x - spot.lattice.y) & ((1 << bits) - 1);
    float share = fract((float(steps) + spot.fraction.x - spot.fraction.y) * powerOfTwo(-bits));
    return 1.0 - smoothstep(0.1, 0.22, min(share, 1.0 - share));
}

// Grey, with stripes that lie on the ground and stay about a dozen pixels apart.
vec3 voidAlbedo(Surface surface) {
    vec2 stepsPerPixel = (surface.gradients[0] - surface.gradients[1]) * surface.perPixel;
    float bits = clamp(log2(12.0 * length(stepsPerPixel)), 0.0, float(LATTICE_BITS - 2));
    float ink = mix(stripes(surface.spot, int(bits)), stripes(surface.spot, int(bits) + 1), fract(bits));
    return vec3(mix(0.2, 0.08, ink));
}

#endif
