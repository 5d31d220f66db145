// The colour of the ground, in linear light. The numbers that shape computed colours were chosen by eye.
#ifndef SHADE_MATERIAL_GLSL
#define SHADE_MATERIAL_GLSL

#include "shade/grain.glsl"
#include "shade/layers.glsl"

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

// Dust settles on level ground and in hollows, and leaves steep ground and crests as darker, greyer rock.
vec3 withBareRock(vec3 albedo, Surface surface, float grain) {
    // Beds of uneven thickness, which fade out before a pixel spans one.
    float strata = sin(heightOf(surface) / 47.0 + 2.0 * sin(heightOf(surface) / 131.0) + grain);
    strata *= 1.0 - smoothstep(20.0, 90.0, length(surface.up * surface.perPixel));
    float exposed = length(surface.slope) * (1.0 + 0.2 * strata) - 0.9 * surface.hollow + 0.08 * grain;
    float bare = min(smoothstep(0.1, 0.75, exposed) * look.detail, 1.0);
    vec3 warmGrey = dot(albedo, vec3(0.33)) * vec3(1.15, 1.0, 0.8);
    vec3 rock = mix(albedo, warmGrey, 0.45) * 0.66;
    return mix(albedo, rock, bare * 0.85);
}

vec3 albedoOf(Surface surface) {
    float heightShare = (heightOf(surface) - look.rampRangeM.x) / (look.rampRangeM.y - look.rampRangeM.x);
    float slope = length(surface.slope);
    float slopeShare = degrees(atan(slope)) / float(STEEPEST_SHOWN_DEGREES);
    if (STYLE == STYLE_HEIGHT) return withLitLayers(rampColor(heightShare), surface).albedo;
    if (STYLE == STYLE_SLOPE) return withLitLayers(rampColor(slopeShare), surface).albedo;

    vec3 albedo = mix(rampColor(heightShare), look.rockColor, 0.8 * smoothstep(0.3, 0.9, slope));
    if (STYLE == STYLE_IMAGERY) {
        vec4 picture = imagery(surface);
        albedo = picture.rgb + albedo * (1.0 - picture.a);
    }
    float grain = HAS_GRAIN ? look.grain * grainAt(surface) : 0.0;
    Layered layered = withLitLayers(albedo, surface);
    vec3 mottled = layered.albedo * exp2(grain * vec3(0.11, 0.10, 0.085));
    if (HAS_DETAIL) mottled = withBareRock(mottled, surface, grain);
    return LAYER_COUNT == 0 ? mottled : mix(layered.albedo, mottled, layered.naturalShare);
}

#endif
