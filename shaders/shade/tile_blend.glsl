// All that the tiles hold for a spot: its relief, its light and its cover. Finding a tile costs more than reading it, so one
// climb through the levels serves all three. The driver drops whichever a shader does not use.
#ifndef SHADE_TILE_BLEND_GLSL
#define SHADE_TILE_BLEND_GLSL

#include "shade/cover.glsl"

// By height slot: the way to the sun that the tile's horizon was found for, and its light slot, or -1.
layout(binding = LIGHT_TABLE_BINDING, std430) readonly buffer LightTable {
    vec4 lightEntries[];
};

layout(binding = LIGHT_TILES_BINDING) uniform sampler2DArray lightTiles;

// Tiles that are only starting to fade in, and weigh less than this together, may do without light of their own.
const float UNSEEN_WEIGHT = 0.2;

// The sine of the latitude past which equirectangular cells are too slender to keep light.
const float SLENDER_CELLS_SIN = 0.87;

// Whether a pixel with no kept light finds its own. If not, it takes that of a coarser tile, however little that weighs.
const bool MAY_MARCH = !IS_LEAN || SHAPE == EQUIRECTANGULAR;
// Above zero, this makes the climb go on to the first tile that has light.
const float LEAST_LIGHT_WEIGHT = MAY_MARCH ? 0.0 : 1e-6;

// The heights round a spot. Differences are per lattice step.
struct Relief {
    float riseM;
    vec2 gradient;
    float laplacian;
};

struct TileBlend {
    Relief relief;
    KeptLight light;
    float inventedCover;
};

Relief reliefInTile(TilePoint point, int level) {
    Cross near = crossAt(point);
    float perStep = 0.5 * powerOfTwo(level + TILE_BITS - LATTICE_BITS);
    float laplacian = dot(near.aheadM + near.behindM, vec2(perStep));
    return Relief(near.centreM, (near.aheadM - near.behindM) * perStep, laplacian);
}

// The horizon, and the occlusion.
vec2 lightInTile(uint lightSlot, TilePoint point) {
    vec2 texels = point.cell + point.share + (0.5 - float(TILE_APRON));
    return textureLod(lightTiles, inColumn(lightSlot, texels, float(LIGHT_SAMPLES)), 0.0).rg;
}

// It weighs tiles as `riseAt` does. `shading` is a level from `shadingLevel`.
TileBlend blendTiles(Spot spot, float shading, vec3 up) {
    TileBlend blend = TileBlend(Relief(0.0, vec2(0.0), 0.0), KeptLight(false, 0.0, 0.0, vec3(0.0)), 0.0);
    vec2 light = vec2(0.0);
    float litWeight = 0.0;
    float weightLeft = 1.0;
    int level = min(int(shading), camera.deepestTileLevel);
    // `riseAt` says why this is no `for`.
    if (level >= 0) do {
        TilePoint point = findTile(spot, level);
        float ownWeight = point.weight * levelWeight(level, shading);
        if (ownWeight > 0.0) {
            float weight = weightLeft * ownWeight;
            weightLeft *= 1.0 - ownWeight;

            Relief relief = reliefInTile(point, level);
            blend.relief.riseM += weight * relief.riseM;
            blend.relief.gradient += weight * relief.gradient;
            blend.relief.laplacian += weight * relief.laplacian;

            if (HAS_DETAIL && level > look.deepestDataLevel) blend.inventedCover += weight * inventedCoverInTile(point);

            vec4 entry = HAS_SHADOWS ? lightEntries[point.heightSlot] : vec4(-1.0);
            if (entry.w >= 0.0) {
                if (litWeight == 0.0) blend.light.toSun = entry.xyz;
                float lightWeight = max(weight, LEAST_LIGHT_WEIGHT);
                light += lightWeight * lightInTile(uint(entry.w), point);
                litWeight += lightWeight;
            }
        }
    } while (--level >= 0 && (weightLeft > 0.0 || litWeight < LEAST_LIGHT_WEIGHT));

    bool isSlender = SHAPE == EQUIRECTANGULAR && abs(up.z) > SLENDER_CELLS_SIN;
    if (!MAY_MARCH || (litWeight > 1.0 - UNSEEN_WEIGHT && !isSlender)) {
        blend.light = KeptLight(true, light.x / litWeight, light.y / litWeight, blend.light.toSun);
    }
    return blend;
}

#endif
