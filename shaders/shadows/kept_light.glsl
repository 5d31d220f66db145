// The light of the ground, from the tiles that keep it. A pixel whose tiles have none, or none that still holds, marches.
#ifndef SHADOWS_KEPT_LIGHT_GLSL
#define SHADOWS_KEPT_LIGHT_GLSL

#include "shade/occlusion.glsl"
#include "shade/tile_blend.glsl"
#include "shadows/march.glsl"

const float UNSEEN_DRIFT = float(UNSEEN_DRIFT_MILLIRADIANS) / 1000.0;

vec3 bearingOf(vec3 toSun, vec3 up) {
    vec3 level = toSun - up * dot(toSun, up);
    return level * inversesqrt(max(dot(level, level), 1e-12));
}

// From 0 in full shadow to 1. `normal` is as `sunPastMeshes` takes it.
float sunOnGround(Surface surface, vec3 normal) {
    if (!HAS_SHADOWS) return 1.0;
    KeptLight kept = surface.light;
    float sunSin = dot(look.toSun, surface.up);
    float sunCos = sqrt(max(1.0 - sunSin * sunSin, 0.0));
    float clearance = sunSin - sunCos * kept.horizon;
    float drift = distance(bearingOf(kept.toSun, surface.up), bearingOf(look.toSun, surface.up));
    float halfPenumbra = halfPenumbraAt(sunCos);
    // Few horizons rise faster than they turn, so a drift matters only near the edge of a shadow.
    bool holds = kept.isThere && (drift < UNSEEN_DRIFT || abs(clearance) > halfPenumbra + drift * sunCos);
    bool marches = MAY_MARCH && !holds;
    float pastTerrain = marches ? sunPastTerrain(surface.position, normal == vec3(0.0)) : discShown(clearance, halfPenumbra);
    return pastTerrain > 0.0 ? pastTerrain * sunPastMeshes(surface.position, normal) : 0.0;
}

#endif
