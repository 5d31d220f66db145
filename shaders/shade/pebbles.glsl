// Stones too small for the heights. A cube of the pattern may hold one, and the ground cuts through it.
#ifndef SHADE_PEBBLES_GLSL
#define SHADE_PEBBLES_GLSL

#include "common/pattern.glsl"
#include "shade/surface.glsl"

// Both in cubes.
const float BEND = 0.55;
const float LARGEST_PEBBLE_RADIUS = 0.3;

struct Pebble {
    float share; // Of the pixel.
    float shade; // How dark the ground beside it is.
    float tone; // From 0 to 1, at random.
    vec3 slope; // Uphill on its facet.
};

// The outline is where the farthest of some random directions reaches 1. Returns that direction, and how far it reaches.
vec4 outermostFacet(vec3 offset, vec3 normal, uint key) {
    vec3 along = normalize(cross(normal, randomShares(key + 1u).xyz - 0.5));
    vec3 across = cross(normal, along);
    vec4 lengths = 1.0 + 0.7 * randomShares(key + 2u);
    vec3 sides[4] = {along, 0.25 * along + across, 0.6 * across - 0.8 * along, -0.4 * along - 0.9 * across};
    vec4 outermost = vec4(along, 0.0);
    for (int side = 0; side < 4; side++) {
        float reach = max(dot(offset, sides[side]) * lengths[side], 0.0);
        if (reach > outermost.w) outermost = vec4(sides[side], reach);
    }
    return vec4(outermost.xyz, max(outermost.w, length(offset)));
}

// `chance` is that a cube has one. `position` is the surface's, or near it.
Pebble pebbleAt(Surface surface, vec3 position, int bits, float chance) {
    Pebble pebble = Pebble(0.0, 0.0, 0.0, vec3(0.0));
    float visible = visibleShare(bits - 1, pixelSizeM(surface));
    if (visible == 0.0) return pebble;
    Cube cube = cubeAt(position, bits);
    vec4 dice = randomShares(cube.key);
    if (dice.w >= chance) return pebble;

    vec3 centre = 0.5 + (dice.xyz - 0.5) * (1.0 - 2.0 * LARGEST_PEBBLE_RADIUS);
    vec3 offset = WORLD_TO_PATTERN * (cube.within - centre) / LARGEST_PEBBLE_RADIUS;
    // Its shadow reaches no farther.
    if (dot(offset, offset) > 1.5 * 1.5) return pebble;
    vec3 normal = normalOf(surface, 1.0);
    vec4 facet = outermostFacet(offset, normal, cube.key);
    float edge = pixelSizeM(surface) * powerOfTwo(-bits) / LARGEST_PEBBLE_RADIUS;
    pebble.share = visible * smoothstep(0.0, edge, 1.0 - facet.w);
    pebble.tone = dice.w / chance;
    pebble.slope = -facet.xyz * mix(0.15, 0.9, step(0.6, facet.w));

    // Its shadow is its own outline, moved away from the sun, and must end inside the cube.
    vec3 sunward = look.toSun - normal * dot(look.toSun, normal);
    float inShadow = 1.0 - smoothstep(0.8 - edge, 1.05, outermostFacet(offset + 0.45 * sunward, normal, cube.key).w);
    vec3 toWalls = min(cube.within, 1.0 - cube.within);
    pebble.shade = visible * inShadow * smoothstep(0.0, 0.06, min(toWalls.x, min(toWalls.y, toWalls.z)));
    return pebble;
}

// Three sizes, in cubes of up to 2^bits metres.
MaterialSample withPebbles(MaterialSample ground, Surface surface, vec3 stoneAlbedo, int bits, float chance) {
    if (visibleShare(bits - 1, pixelSizeM(surface)) == 0.0) return ground;
    // Straight rows of cubes would show, so they are bent. Level ground would cut them alike over long stretches, so it
    // rises and falls through them too.
    Noise bend = tiledNoiseAt(surface.position, bits + 2);
    vec3 bent = surface.position + (BEND * bend.gradient + bend.value * surface.up) * powerOfTwo(bits);
    for (int smaller = 2; smaller >= 0; smaller--) {
        Pebble pebble = pebbleAt(surface, bent, bits - smaller, chance);
        ground.albedo *= 1.0 - 0.55 * pebble.shade;
        MaterialSample stone = MaterialSample(stoneAlbedo * mix(0.7, 1.3, pebble.tone), pebble.slope + 0.4 * ground.bumpSlope);
        ground = mixSamples(ground, stone, pebble.share);
    }
    return ground;
}

#endif
