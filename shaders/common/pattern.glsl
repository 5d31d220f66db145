// Noise that is fixed in world space, so that it knows nothing of faces or poles, and does not stretch on cliffs.
//
// It lies on grids of cubes that are 2^bits metres wide. The eye's place comes as whole metres and a fraction, so
// nothing as large as a planet is rounded.
#ifndef COMMON_PATTERN_GLSL
#define COMMON_PATTERN_GLSL

#include "common/noise.glsl"
#include "common/tiles.glsl"

// Turns the grids, so that they line up with no level ground. It is its own inverse.
const mat3 WORLD_TO_PATTERN = mat3(2.0, 3.0, 6.0, 3.0, -6.0, 2.0, 6.0, 2.0, -3.0) / 7.0;
// Large odd numbers, by which a cube's coordinates are weighed.
const uvec3 CUBE_WEIGHTS = uvec3(0x1B873593u, 0x3D4D51CBu, 0x68E31DA5u);

struct Cube {
    uint key; // To scramble.
    vec3 within; // From 0 to 1.
};

Cube cubeAt(vec3 position, int bits) {
    ivec3 eyeCube = bits >= 0 ? look.eyeInPatternM >> bits : look.eyeInPatternM << -bits;
    ivec3 eyeRestM = bits >= 0 ? look.eyeInPatternM - (eyeCube << bits) : ivec3(0);
    vec3 cubes = (vec3(eyeRestM) + look.eyeInPatternFraction + WORLD_TO_PATTERN * position) * powerOfTwo(-bits);
    uvec3 weighed = uvec3(eyeCube + ivec3(floor(cubes))) * CUBE_WEIGHTS;
    return Cube(weighed.x + weighed.y + weighed.z + uint(bits), fract(cubes));
}

// Four numbers from 0 to 1.
vec4 randomShares(uint key) {
    uint bits = scramble(key);
    return unpackUnorm4x8(bits ^ (bits >> 16));
}

struct Noise {
    float value; // From -1 to 1.
    vec3 gradient; // Across one cube, along world axes.
};

// At (0, 0), (1, 0), (0, 1) and (1, 1).
vec4 valuesOfSquare(uint key) {
    uvec4 keys = key + uvec4(0u, CUBE_WEIGHTS.x, CUBE_WEIGHTS.y, CUBE_WEIGHTS.x + CUBE_WEIGHTS.y);
    return vec4(scramble(keys.x), scramble(keys.y), scramble(keys.z), scramble(keys.w)) * exp2(-31.0) - 1.0;
}

// Value noise.
Noise noiseAt(vec3 position, int bits) {
    Cube cube = cubeAt(position, bits);
    vec3 blend = smoothstep(0.0, 1.0, cube.within);
    vec4 bottom = valuesOfSquare(cube.key);
    vec4 top = valuesOfSquare(cube.key + CUBE_WEIGHTS.z);
    vec4 square = mix(bottom, top, blend.z);
    vec2 alongX = mix(square.xy, square.zw, blend.y);
    vec2 alongY = mix(square.xz, square.yw, blend.x);
    vec3 change = vec3(alongX.y - alongX.x, alongY.y - alongY.x, bilinear(top - bottom, blend.xy));
    vec3 blendRate = 6.0 * cube.within * (1.0 - cube.within);
    return Noise(mix(alongX.x, alongX.y, blend.x), WORLD_TO_PATTERN * (change * blendRate));
}

// 1 for cubes of a few pixels or more, and 0 before they shrink to one.
float visibleShare(int bits, float pixelM) {
    return clamp(float(bits) - log2(pixelM) - 0.5, 0.0, 1.0);
}

// The value alone, which fades out as it gets too fine to see.
float fadedNoiseAt(vec3 position, int bits, float pixelM) {
    float share = visibleShare(bits, pixelM);
    return share > 0.0 ? share * noiseAt(position, bits).value : 0.0;
}

#endif
