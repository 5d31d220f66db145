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
    for (int level = min(int(surface.level), camera.deepestColorLevel); level >= 0 && sum.a < 1.0; level--) {
        TilePoint point = findTile(surface.spot, level);
        float weight = point.weight * levelWeight(level, surface.level);
        if (weight > 0.0 && point.colorSlot != NO_SLOT) {
            vec4 texel = pictureInTile(colorTiles, point.colorSlot, surface, point, level);
            // Every level holds the same feathered edge, so a coarser one adds only what it covers more.
            sum += max(texel.a - sum.a, 0.0) * weight * vec4(texel.rgb, 1.0);
        }
    }
    return sum;
}

// A picture of the ground, with the invented detail that is finer than its pixels.
Coat mottled(vec3 albedo, Surface surface, Grain grain) {
    if (HAS_DETAIL) return regolithCoat(albedo, surface, grain);
    return Coat(albedo * exp2(grain.mottle * vec3(0.11, 0.10, 0.085) + 0.2 * grain.grit), 0.07 * grain.gritSlope);
}

// What lies under the layers. Pictures and ramps are *plain*: they have no detail of their own from close by.
struct Ground {
    Coat coat;
    float plainShare;
};

Ground groundAt(Surface surface, Grain grain, float heightShare) {
    vec4 picture = STYLE == STYLE_IMAGERY ? imagery(surface) : vec4(0.0);
    Ground ground = Ground(Coat(picture.rgb, vec3(0.0)), HAS_COMPUTED_MATERIALS ? picture.a : 1.0);
    Textured textured = texturesAt(surface);
    if (picture.a < 1.0 && textured.bareShare > 0.0) {
        float steep = smoothstep(0.3, 0.9, length(surface.slope));
        Coat computed = Coat(mix(rampColor(heightShare), look.rockColor, 0.8 * steep), vec3(0.0));
        if (HAS_COMPUTED_MATERIALS) computed = earthCoat(surface, grain, heightShare);
        ground.coat.albedo += (1.0 - picture.a) * computed.albedo;
        ground.coat.bumpSlope = (1.0 - picture.a) * computed.bumpSlope;
    }
    ground.coat.albedo = textured.coat.albedo + textured.bareShare * ground.coat.albedo;
    ground.coat.bumpSlope = textured.coat.bumpSlope + textured.bareShare * ground.coat.bumpSlope;
    ground.plainShare *= textured.bareShare;
    return ground;
}

Coat coatOf(Surface surface) {
    float heightShare = (heightOf(surface) - look.rampRangeM.x) / (look.rampRangeM.y - look.rampRangeM.x);
    float slopeShare = degrees(atan(length(surface.slope))) / float(STEEPEST_SHOWN_DEGREES);
    if (STYLE == STYLE_HEIGHT || STYLE == STYLE_SLOPE) {
        vec3 ramp = rampColor(STYLE == STYLE_HEIGHT ? heightShare : slopeShare);
        return Coat(withLitLayers(ramp, surface).albedo, vec3(0.0));
    }

    Grain grain = grainAt(surface);
    Ground ground = groundAt(surface, grain, heightShare);
    Layered layered = withLitLayers(ground.coat.albedo, surface);
    Coat coat = Coat(layered.albedo, ground.coat.bumpSlope * layered.uncoveredShare);
    float plainShare = mix(1.0, ground.plainShare, layered.uncoveredShare) * layered.naturalShare;
    return plainShare > 0.0 ? mixCoats(coat, mottled(coat.albedo, surface, grain), plainShare) : coat;
}

#endif
