// The scene's materials: tiling textures, placed by masks, heights and slopes.
#ifndef SHADE_TEXTURES_GLSL
#define SHADE_TEXTURES_GLSL

#include "common/pattern.glsl"
#include "shade/surface.glsl"

struct Material {
    // The eye's place in widths of the picture and in its heights, less whole ones.
    vec3 eyeAcross;
    float acrossPerM;
    vec3 eyeDown;
    float downPerM;
    vec2 heightRangeM;
    vec2 slopeRangeDegrees;
    float heightFadeM;
    int normalLayer; // Like the next, -1 for none.
    int maskLayer;
    float greenUp; // 1 if the normal map's green points up the picture, and -1 if down.
};

layout(binding = MATERIALS_BINDING, std140) uniform Materials {
    Material materials[MAX_MATERIALS];
};

layout(binding = MATERIAL_COLORS_BINDING) uniform sampler2DArray materialColors;
layout(binding = MATERIAL_NORMALS_BINDING) uniform sampler2DArray materialNormals;
layout(binding = MATERIAL_MASKS_BINDING) uniform sampler2DArray materialMasks;

const float SLOPE_FADE_DEGREES = 3.0;
// Against repeats, a noise picks among this many shifts of the picture for each unit that it changes.
const float SHIFTS_PER_NOISE = 2.5;

// A picture that is cast along one world axis.
struct Side {
    vec3 right;
    vec3 top;
};

// A mask covers a plane with north up, and a globe from 180 W.
float maskAt(int layer, Surface surface) {
    vec2 extent = vec2(camera.extentLattice);
    vec2 at = vec2(surface.spot.lattice) / extent;
    mat2x3 gradients = mat2x3(surface.gradients[0] / extent.x, surface.gradients[1] / extent.y);
    if (SHAPE == CUBE) {
        vec3 up = directionUnder(surface.up);
        vec3 east = normalize(vec3(-up.y, up.x + 1e-20, 0.0));
        at = vec2(atan(up.y, up.x + 1e-20) / 2.0, atan(up.z, length(up.xy))) / PI + 0.5;
        gradients = mat2x3(east / max(2.0 * length(up.xy), 0.01), cross(up, east)) / (PI * camera.radiusM);
    }
    vec3 inLayer = vec3(at.x, 1.0 - at.y, float(layer));
    return textureGrad(materialMasks, inLayer, surface.perPixel[0] * gradients, surface.perPixel[1] * gradients).r;
}

// A half at each end, so that two ranges that meet add up to 1.
float within(vec2 range, float fade, float value) {
    return smoothstep(-fade, fade, min(value - range.x, range.y - value));
}

float coverageOf(Material material, Surface surface) {
    float byHeight = within(material.heightRangeM, material.heightFadeM, heightOf(surface));
    float bySlope = within(material.slopeRangeDegrees, SLOPE_FADE_DEGREES, degrees(atan(length(surface.slope))));
    float share = byHeight * bySlope;
    return share > 0.0 && material.maskLayer >= 0 ? share * maskAt(material.maskLayer, surface) : share;
}

MaterialSample shiftedMaterial(int index, Surface surface, Side side, float shiftNumber) {
    Material material = materials[index];
    mat2x3 gradients = mat2x3(side.right * material.acrossPerM, -side.top * material.downPerM);
    vec2 atEye = vec2(dot(material.eyeAcross, side.right), -dot(material.eyeDown, side.top));
    vec2 at = atEye + surface.position * gradients + randomShares(uint(int(shiftNumber) + 64)).xy;
    vec2 perX = surface.perPixel[0] * gradients;
    vec2 perY = surface.perPixel[1] * gradients;
    MaterialSample sampled = MaterialSample(textureGrad(materialColors, vec3(at, float(index)), perX, perY).rgb, vec3(0.0));
    if (material.normalLayer >= 0) {
        vec3 normal = textureGrad(materialNormals, vec3(at, float(material.normalLayer)), perX, perY).xyz * 2.0 - 1.0;
        sampled.bumpSlope = -(side.right * normal.x + side.top * normal.y * material.greenUp) / max(normal.z, 0.25);
    }
    return sampled;
}

// Casts the picture along each of the three axes that the ground faces, so that it stretches nowhere.
MaterialSample sceneMaterial(int index, Surface surface) {
    vec3 normal = normalOf(surface, 1.0);
    vec3 facing = max(abs(normal) - 0.78 * max(abs(normal.x), max(abs(normal.y), abs(normal.z))), 0.0);
    facing /= dot(facing, vec3(1.0));
    const mat3 AXES = mat3(1.0);
    const Side SIDES[3] = {Side(AXES[1], AXES[2]), Side(AXES[0], AXES[2]), Side(AXES[0], AXES[1])};

    // The noise's cubes are one to two pictures wide.
    int bits = int(ceil(-log2(materials[index].acrossPerM)));
    float shifts = SHIFTS_PER_NOISE * noiseAt(surface.position, bits).value;
    float toNextShift = smoothstep(0.3, 0.7, fract(shifts));
    MaterialSample sum = MaterialSample(vec3(0.0), vec3(0.0));
    for (int part = 0; part < 6; part++) {
        int axis = part / 2;
        bool isNext = part % 2 == 1;
        float share = facing[axis] * (isNext ? toNextShift : 1.0 - toNextShift);
        if (share == 0.0) continue;
        MaterialSample sampled = shiftedMaterial(index, surface, SIDES[axis], floor(shifts) + float(isNext));
        sum.albedo += share * sampled.albedo;
        sum.bumpSlope += share * sampled.bumpSlope;
    }
    return sum;
}

// The materials' sum, and the share of the ground that they leave bare.
struct Textured {
    MaterialSample sampled;
    float bareShare;
};

// From the top down, each takes its share of the whole while any is left. So a splat map's channels add up.
Textured texturesAt(Surface surface) {
    Textured sum = Textured(MaterialSample(vec3(0.0), vec3(0.0)), 1.0);
    for (int index = MATERIAL_COUNT - 1; index >= 0 && sum.bareShare > 0.0; index--) {
        float share = min(coverageOf(materials[index], surface), sum.bareShare);
        if (share == 0.0) continue;
        MaterialSample sampled = sceneMaterial(index, surface);
        sum.sampled.albedo += share * sampled.albedo;
        sum.sampled.bumpSlope += share * sampled.bumpSlope;
        sum.bareShare -= share;
    }
    return sum;
}

#endif
