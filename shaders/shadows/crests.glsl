// The ground as it casts shadows. A coarse tile's samples are means, in which a thin ridge is low. So each also has a byte
// that says how far the finer data round it stands higher.
#ifndef SHADOWS_CRESTS_GLSL
#define SHADOWS_CRESTS_GLSL

#include "common/tiles.glsl"

layout(binding = CREST_TILES_BINDING) uniform sampler2DArray crestTiles;

float cellM(float level) {
    return camera.rootSizeM * exp2(-level - float(TILE_BITS));
}

float crestOverTileM(TilePoint point, vec2 cellsFurther, int level) {
    if (!HAS_CRESTS || level >= look.deepestDataLevel) return 0.0;
    vec2 texels = snappedForSampler(point.cell + point.share + cellsFurther + 0.5);
    vec3 at = inColumn(point.heightSlot, texels, float(TILE_SAMPLES));
    float code = textureLod(crestTiles, at, 0.0).r * 255.0;
    return code * code / float(CREST_CODES_SQUARED_A_CELL) * cellM(float(level));
}

// As `riseInTile`, with the crest on top.
float crestInTile(TilePoint point, vec2 cellsFurther, int level) {
    return riseInTile(point, cellsFurther) + crestOverTileM(point, cellsFurther, level);
}

// As `shadedRiseAt`, with the crests on top.
float shadedCrestAt(Spot spot, float shading) {
    float sum = 0.0;
    float weightLeft = 1.0;
    for (int level = min(int(shading), camera.deepestTileLevel); level >= 0 && weightLeft > 0.0; level--) {
        TilePoint point = findTile(spot, level);
        float weight = point.weight * levelWeight(level, shading);
        if (weight == 0.0) continue;
        sum += weightLeft * weight * crestInTile(point, vec2(0.0), level);
        weightLeft *= 1.0 - weight;
    }
    return sum;
}

#endif
