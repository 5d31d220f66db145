// The light of the ground, from the tiles that keep it. A pixel whose tiles have none, or none that still holds, marches.
#ifndef SHADOWS_KEPT_LIGHT_GLSL
#define SHADOWS_KEPT_LIGHT_GLSL

#include "shade/occlusion.glsl"
#include "shadows/march.glsl"

// By height slot: the way to the sun that the tile's horizon was found for, and its light slot, or -1.
layout(binding = LIGHT_TABLE_BINDING, std430) readonly buffer LightTable {
    vec4 lightEntries[];
};

layout(binding = LIGHT_TILES_BINDING) uniform sampler2DArray lightTiles;

// The sun's azimuth may drift this far, in radians, before a shadow's edge is seen to lag. It was chosen by eye.
const float UNSEEN_DRIFT = 0.022;

// A tile that is only starting to fade in may do without light of its own.
const float UNSEEN_WEIGHT = 0.2;

// The sine of the latitude past which equirectangular cells are too slender to sweep.
const float SLENDER_CELLS_SIN = 0.87;

struct KeptLight {
    bool isThere;
    float horizon;
    float occlusion;
    vec3 toSun; // Of its finest tile, which has the oldest.
};

// It blends tiles as `riseAt` does.
KeptLight keptLightAt(Surface surface) {
    KeptLight kept = KeptLight(false, 0.0, 0.0, vec3(0.0));
    if (!HAS_SHADOWS || (SHAPE == EQUIRECTANGULAR && abs(surface.up.z) > SLENDER_CELLS_SIN)) return kept;
    float weightLeft = 1.0;
    for (int level = min(int(surface.level), camera.deepestTileLevel); level >= 0 && weightLeft > 0.0; level--) {
        TilePoint point = findTile(surface.spot, level);
        float weight = point.weight * levelWeight(level, surface.level);
        if (weight == 0.0) continue;
        vec4 entry = lightEntries[point.heightSlot];
        if (entry.w < 0.0) {
            if (weightLeft * weight < UNSEEN_WEIGHT && level > 0) continue;
            return kept;
        }
        vec2 texels = point.cell + point.share + (0.5 - float(TILE_APRON));
        vec2 own = textureLod(lightTiles, inColumn(uint(entry.w), texels, float(LIGHT_SAMPLES)), 0.0).rg;
        if (weightLeft == 1.0) kept.toSun = entry.xyz;
        kept.horizon += weightLeft * weight * own.x;
        kept.occlusion += weightLeft * weight * own.y;
        weightLeft *= 1.0 - weight;
    }
    kept.isThere = true;
    return kept;
}

vec3 bearingOf(vec3 toSun, vec3 up) {
    vec3 level = toSun - up * dot(toSun, up);
    return level * inversesqrt(max(dot(level, level), 1e-12));
}

// From 0 in full shadow to 1. `normal` is as `sunPastMeshes` takes it.
float sunOnGround(Surface surface, KeptLight kept, vec3 normal) {
    if (!HAS_SHADOWS) return 1.0;
    float sunSin = dot(look.toSun, surface.up);
    float sunCos = sqrt(max(1.0 - sunSin * sunSin, 0.0));
    float clearance = sunSin - sunCos * kept.horizon;
    float drift = distance(bearingOf(kept.toSun, surface.up), bearingOf(look.toSun, surface.up));
    float halfPenumbra = halfPenumbraAt(sunCos);
    // Few horizons rise faster than they turn, so a drift matters only near the edge of a shadow.
    bool holds = kept.isThere && (drift < UNSEEN_DRIFT || abs(clearance) > halfPenumbra + drift * sunCos);
    float pastTerrain = holds ? discShown(clearance, halfPenumbra)
                              : sunPastTerrain(surface.position, normal == vec3(0.0));
    return pastTerrain > 0.0 ? pastTerrain * sunPastMeshes(surface.position, normal) : 0.0;
}

#endif
