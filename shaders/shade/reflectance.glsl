// How ground scatters the sun's light: by Lambert's law, by that of Lommel and Seeliger, or by Hapke's (1981, 1984, 1986).
#ifndef SHADE_REFLECTANCE_GLSL
#define SHADE_REFLECTANCE_GLSL

#include "common/frame.glsl"

// Ground that is seen edge on, or from behind, counts as facing the eye by this much.
const float LEAST_COS = 1e-3;

// Each pair is for the sun, and then for the eye.
struct Roughness {
    vec2 cosines; // Of the facets that are both lit and seen.
    float shadowing; // Hapke's S, over the sun's cosine.
};

Roughness roughnessAt(vec2 cosines, float phaseCos) {
    vec2 sines = sqrt(max(1.0 - cosines * cosines, 1e-8));
    float azimuthCos = clamp((phaseCos - cosines.x * cosines.y) / (sines.x * sines.y), -1.0, 1.0);
    float halfSin2 = 0.5 - 0.5 * azimuthCos;
    vec2 tilts = sines * look.roughnessTan;
    vec2 cotangents = min(cosines / tilts, 50.0);
    vec2 e1 = exp(-2.0 / PI * cotangents);
    vec2 e2 = exp(-cotangents * cotangents / PI);
    // The cosines that each would have if the other stood overhead.
    vec2 alone = look.roughnessChi * (cosines + tilts * e2 / (2.0 - e1));

    // From here on, x is whichever stands lower.
    bool isSunLower = cosines.x < cosines.y;
    if (!isSunLower) {
        e1 = e1.yx;
        e2 = e2.yx;
    }
    vec2 numerators = vec2(e2.x - halfSin2 * e2.y, azimuthCos * e2.x + halfSin2 * e2.y);
    vec2 gains = numerators / (2.0 - e1.x - acos(azimuthCos) / PI * e1.y);
    vec2 facets = max(look.roughnessChi * (cosines + tilts * (isSunLower ? gains : gains.yx)), 1e-4);

    // How far the ground that is shadowed is also the ground that is hidden.
    float overlap = exp(-2.0 * sqrt(halfSin2 / max(1.0 - halfSin2, 1e-4)));
    float higherShare = look.roughnessChi * (isSunLower ? cosines.y / alone.y : cosines.x / alone.x);
    return Roughness(facets, look.roughnessChi * facets.y / (alone.x * alone.y * mix(1.0, higherShare, overlap)));
}

// The ground's I/F by Hapke's law, over the sun's cosine.
float hapke(vec2 cosines, vec3 toEye) {
    float phaseCos = dot(look.toSun, toEye);
    float halfPhaseTan = distance(look.toSun, toEye) / max(length(look.toSun + toEye), 1e-4);
    float surge = look.surgeHeight / (1.0 + halfPhaseTan / look.surgeWidth);
    float particle = max(1.0 + dot(look.hapkePhase, vec2(phaseCos, 1.5 * phaseCos * phaseCos - 0.5)), 0.0);

    Roughness rough = roughnessAt(cosines, phaseCos);
    vec2 chandrasekhar = (1.0 + 2.0 * rough.cosines) / (1.0 + 2.0 * sqrt(1.0 - look.hapkeAlbedo) * rough.cosines);
    float scattered = (1.0 + surge) * particle + chandrasekhar.x * chandrasekhar.y - 1.0;
    return look.hapkeAlbedo / 4.0 * rough.cosines.x / (rough.cosines.x + rough.cosines.y) * scattered * rough.shadowing;
}

// How many times brighter than Lambert's ground of the same colour it is in the sun. `toEye` is a unit vector.
float gainOverLambert(vec3 normal, vec3 toEye) {
    if (REFLECTANCE == LAMBERT) return 1.0;
    vec2 cosines = clamp(vec2(dot(normal, look.toSun), dot(normal, toEye)), LEAST_COS, 1.0);
    if (REFLECTANCE == LOMMEL_SEELIGER) return 2.0 / (cosines.x + cosines.y);
    return look.hapkeGain * hapke(cosines, toEye);
}

#endif
