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

// A position in cubes: whole ones that wrap round, and what to add to them.
void inCubes(vec3 position, int bits, out ivec3 eyeCube, out vec3 cubes) {
    eyeCube = bits >= 0 ? look.eyeInPatternM >> bits : look.eyeInPatternM << -bits;
    ivec3 eyeRestM = bits >= 0 ? look.eyeInPatternM - (eyeCube << bits) : ivec3(0);
    cubes = (vec3(eyeRestM) + look.eyeInPatternFraction + WORLD_TO_PATTERN * position) * powerOfTwo(-bits);
}

uint keyOf(uvec3 cube, int bits) {
    uvec3 weighed = cube * CUBE_WEIGHTS;
    return weighed.x + weighed.y + weighed.z + uint(bits);
}

Cube cubeAt(vec3 position, int bits) {
    ivec3 eyeCube;
    vec3 cubes;
    inCubes(position, bits, eyeCube, cubes);
    return Cube(keyOf(uvec3(eyeCube + ivec3(floor(cubes))), bits), fract(cubes));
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

// Random values at (0, 0), (1, 0), (0, 1) and (1, 1), from 2 to 4. The caller takes 3 off, once, after blending.
vec4 valuesOfSquare(uint key) {
    uvec4 keys = key + uvec4(0u, CUBE_WEIGHTS.x, CUBE_WEIGHTS.y, CUBE_WEIGHTS.x + CUBE_WEIGHTS.y);
    // The top bits of a cubic are random enough for the eye, and cost half of a `scramble`.
    uvec4 bits = (keys * keys * 0x2C1B3C6Du + 0x297A2D39u) * keys;
    return uintBitsToFloat((bits >> 9) | 0x40000000u);
}

// Value noise. Its gradient is along the pattern's axes.
Noise noiseIn(Cube cube) {
    vec3 blend = cube.within * cube.within * (3.0 - 2.0 * cube.within);
    vec4 bottom = valuesOfSquare(cube.key);
    vec4 upward = valuesOfSquare(cube.key + CUBE_WEIGHTS.z) - bottom;
    vec4 square = bottom + upward * blend.z;
    vec2 northward = square.zw - square.xy;
    vec2 alongX = square.xy + northward * blend.y;
    vec3 change = vec3(alongX.y - alongX.x, lerp(northward.x, northward.y, blend.x), bilinear(upward, blend.xy));
    vec3 blendRate = 6.0 * cube.within * (1.0 - cube.within);
    return Noise(alongX.x + change.x * blend.x - 3.0, change * blendRate);
}

Noise noiseAt(vec3 position, int bits) {
    Noise noise = noiseIn(cubeAt(position, bits));
    return Noise(noise.value, WORLD_TO_PATTERN * noise.gradient);
}

// `src/render/noise.rs` makes it.
layout(binding = NOISE_BINDING) uniform sampler3D noiseVolume;

// A position in lengths of that volume. It may be halved six times, for larger cubes.
vec3 inNoiseVolume(vec3 position, int bits) {
    ivec3 eyeCube;
    vec3 cubes;
    inCubes(position, bits, eyeCube, cubes);
    return (vec3(eyeCube & (NOISE_CUBES * 64 - 1)) + cubes) / float(NOISE_CUBES);
}

// The gradient along the pattern's axes, and then the value. Each size of cube has its own start in the volume.
vec4 readNoise(vec3 inVolume, int bits) {
    vec4 codes = textureLod(noiseVolume, inVolume + float(bits) * vec3(0.8192, 0.6710, 0.5497), 0.0);
    return (2.0 * codes - 1.0) * float(NOISE_RANGE);
}

// Like `noiseAt`, and much faster. GPUs filter it a little differently, so it must not decide where anything stands.
Noise tiledNoiseAt(vec3 position, int bits) {
    vec4 noise = readNoise(inNoiseVolume(position, bits), bits);
    return Noise(noise.w, WORLD_TO_PATTERN * noise.xyz);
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
