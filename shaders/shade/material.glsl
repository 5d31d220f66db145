// The colour of the ground, in linear light. The numbers that shape computed colours were chosen by eye.
#ifndef SHADE_MATERIAL_GLSL
#define SHADE_MATERIAL_GLSL

#include "shade/earth.glsl"
#include "shade/layers.glsl"
#include "shade/regolith.glsl"
#include "shade/textures.glsl"

layout(binding = COLOR_TILES_BINDING) uniform sampler2DArray colorTiles;

vec3 rampColor(float share) {
    float at = clamp(share, 0.0, 1.0) * float(RAMP_STOPS - 1);
    int stop = min(int(at), RAMP_STOPS - 2);
    return mix(look.ramp[stop].rgb, look.ramp[stop + 1].rgb, at - float(stop));
}

// Premultiplied by how much of the pixel the imagery covers. Blending tile levels makes it trilinear.
vec4 imagery(Surface surface) {
    vec4 sum = vec4(0.0);
    int level = min(int(surface.level), camera.deepestColorLevel);
    // `riseAt` says why this is no `for`.
    if (level >= 0) do {
        TilePoint point = findTile(surface.spot, level);
        float weight = point.weight * levelWeight(level, surface.level);
        if (weight > 0.0 && point.colorSlot != NO_SLOT) {
            vec4 texel = pictureInTile(colorTiles, point.colorSlot, surface, point, level);
            // Every level holds the same feathered edge, so a coarser one adds only what it covers more.
            sum += max(texel.a - sum.a, 0.0) * weight * vec4(texel.rgb, 1.0);
        }
    } while (--level >= 0 && sum.a < 1.0);
    return sum;
}

// A picture of the ground, with the invented detail that is finer than its pixels.
MaterialSample mottled(vec3 albedo, Surface surface, Grain grain) {
    if (HAS_DETAIL) return regolithMaterial(albedo, surface, grain);
    return MaterialSample(albedo * exp2(grain.mottle * vec3(0.11, 0.10, 0.085) + 0.2 * grain.grit), 0.07 * grain.gritSlope);
}

// What lies under the layers. Pictures and ramps are *plain*: they have no detail of their own from close by.
struct Ground {
    MaterialSample sampled;
    float plainShare;
};

Ground groundAt(Surface surface, Grain grain, float heightShare) {
    vec4 picture = STYLE == STYLE_IMAGERY ? imagery(surface) : vec4(0.0);
    Ground ground = Ground(MaterialSample(picture.rgb, vec3(0.0)), HAS_COMPUTED_MATERIALS ? picture.a : 1.0);
    Textured textured = texturesAt(surface);
    if (picture.a < 1.0 && textured.bareShare > 0.0) {
        float steep = smoothstep(0.3, 0.9, length(surface.slope));
        MaterialSample computed = MaterialSample(mix(rampColor(heightShare), look.rockColor, 0.8 * steep), vec3(0.0));
        if (HAS_COMPUTED_MATERIALS) computed = earthMaterial(surface, grain, heightShare);
        ground.sampled.albedo += (1.0 - picture.a) * computed.albedo;
        ground.sampled.bumpSlope = (1.0 - picture.a) * computed.bumpSlope;
    }
    ground.sampled.albedo = textured.sampled.albedo + textured.bareShare * ground.sampled.albedo;
    ground.sampled.bumpSlope = textured.sampled.bumpSlope + textured.bareShare * ground.sampled.bumpSlope;
    ground.plainShare *= textured.bareShare;
    return ground;
}

// From 0 to 1 along the ramp.
float heightShareOf(Surface surface) {
    if (HAS_SNOW_LINE) return max(heightOf(surface), 0.0) / snowLineM(surface) * SNOW_LINE;
    return (heightOf(surface) - look.rampRangeM.x) / (look.rampRangeM.y - look.rampRangeM.x);
}

MaterialSample materialOf(Surface surface) {
    float heightShare = heightShareOf(surface);
    float slopeShare = degrees(atan(length(surface.slope))) / float(STEEPEST_SHOWN_DEGREES);
    if (STYLE == STYLE_HEIGHT || STYLE == STYLE_SLOPE) {
        vec3 ramp = rampColor(STYLE == STYLE_HEIGHT ? heightShare : slopeShare);
        return MaterialSample(withLitLayers(ramp, surface).albedo, vec3(0.0));
    }

    Grain grain = grainAt(surface);
    Ground ground = groundAt(surface, grain, heightShare);
    Layered layered = withLitLayers(ground.sampled.albedo, surface);
    MaterialSample sampled = MaterialSample(layered.albedo, ground.sampled.bumpSlope * layered.uncoveredShare);
    float plainShare = mix(1.0, ground.plainShare, layered.uncoveredShare) * layered.naturalShare;
    return plainShare > 0.0 ? mixSamples(sampled, mottled(sampled.albedo, surface, grain), plainShare) : sampled;
}

#endif
