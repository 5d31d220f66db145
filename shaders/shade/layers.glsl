// The scene's layers. They are blended as sRGB codes, as in a GIS or an image editor.
#ifndef SHADE_LAYERS_GLSL
#define SHADE_LAYERS_GLSL

#include "common/srgb.glsl"
#include "shade/map_lines.glsl"

// `src/plan/layers.rs` says what the members hold, and does the same blending on the CPU.
struct Layer {
    uvec4 stops[COLORMAP_STOPS / 4]; // Each is packed into four bytes.
    vec2 range;
    float opacity;
    int deepestLevel;
    uint blend;
    bool holdsValues;
    bool hasColormap;
    bool isLit;
};

layout(binding = LAYERS_BINDING, std140) uniform Layers {
    Layer layers[MAX_LAYERS];
};

layout(binding = LAYER_TILES_BINDING) uniform sampler2DArray layerTiles;
// For each height slot, a row with the slot of each layer.
layout(binding = LAYER_SLOTS_BINDING) uniform usampler2DArray layerSlots;

const vec3 LUMA = vec3(0.3, 0.59, 0.11);

// A tile that is so many levels coarser than the shading has texels wider than the long side of nearly any pixel.
const float MAGNIFIED_LEVELS = 5.0;

// Filtered over the pixel's footprint.
vec4 pictureInTile(sampler2DArray tiles, uint slot, Surface surface, TilePoint point, int level) {
    vec2 at = (point.cell + point.share + 0.5) / float(TILE_SAMPLES);
    if (surface.level > float(level) + MAGNIFIED_LEVELS) return textureLod(tiles, vec3(at, float(slot)), 0.0);
    float perStep = powerOfTwo(level + TILE_BITS - LATTICE_BITS) / float(TILE_SAMPLES);
    vec2 perX = surface.perPixel[0] * surface.gradients * perStep;
    vec2 perY = surface.perPixel[1] * surface.gradients * perStep;
    return textureGrad(tiles, vec3(at, float(slot)), perX, perY);
}

// In x, premultiplied by w. A texel holds the four bytes of a float, which the hardware cannot filter.
vec4 valueInTile(uint slot, TilePoint point) {
    vec4 sum = vec4(0.0);
    for (int corner = 0; corner < 4; corner++) {
        ivec2 step = ivec2(corner & 1, corner >> 1);
        uint bits = packUnorm4x8(texelFetch(layerTiles, ivec3(ivec2(point.cell) + step, slot), 0));
        bool isVoid = (bits & 0x7F800000u) == 0x7F800000u;
        vec2 weights = mix(1.0 - point.share, point.share, vec2(step));
        if (!isVoid) sum += vec4(uintBitsToFloat(bits), 0.0, 0.0, 1.0) * weights.x * weights.y;
    }
    return sum;
}

// Premultiplied. It blends tiles as `riseAt` does, and a tile that lacks the layer is transparent.
vec4 layerAt(int index, Surface surface) {
    vec4 sum = vec4(0.0);
    float weightLeft = 1.0;
    int deepest = min(layers[index].deepestLevel, camera.deepestTileLevel);
    for (int level = min(int(surface.level), deepest); level >= 0 && weightLeft > 0.0; level--) {
        TilePoint point = findTile(surface.spot, level);
        float weight = point.weight * levelWeight(level, surface.level);
        if (weight == 0.0) continue;
        uint slot = texelFetch(layerSlots, ivec3(index, 0, point.heightSlot), 0).r;
        if (slot != NO_SLOT) {
            bool holdsValues = layers[index].holdsValues;
            vec4 texel = holdsValues ? valueInTile(slot, point) : pictureInTile(layerTiles, slot, surface, point, level);
            sum += weightLeft * weight * texel;
        }
        weightLeft *= 1.0 - weight;
    }
    return sum;
}

vec3 colormapStop(int index, int stop) {
    return unpackUnorm4x8(layers[index].stops[stop / 4][stop % 4]).rgb;
}

// Not premultiplied. Its alpha includes the layer's opacity.
vec4 layerColor(int index, Surface surface) {
    if (layers[index].opacity == 0.0) return vec4(0.0);
    vec4 own = layerAt(index, surface);
    if (own.a <= 0.0) return vec4(0.0);
    vec3 color = own.rgb / own.a;
    if (layers[index].hasColormap) {
        float value = layers[index].holdsValues ? color.r : dot(color, LUMA) * 255.0;
        vec2 range = layers[index].range;
        float at = clamp((value - range.x) / (range.y - range.x), 0.0, 1.0) * float(COLORMAP_STOPS - 1);
        int stop = min(int(at), COLORMAP_STOPS - 2);
        color = mix(colormapStop(index, stop), colormapStop(index, stop + 1), at - float(stop));
    }
    return vec4(min(color, 1.0), min(own.a, 1.0) * layers[index].opacity);
}

// Keeps as much of the hue as fits.
vec3 withLuma(vec3 color, float luma) {
    vec3 tint = color - dot(color, LUMA);
    float roomBelow = luma / max(-min(tint.r, min(tint.g, tint.b)), 1e-6);
    float roomAbove = (1.0 - luma) / max(max(tint.r, max(tint.g, tint.b)), 1e-6);
    return luma + tint * min(min(roomBelow, roomAbove), 1.0);
}

vec3 blendLayer(int index, vec3 beneath, vec4 color) {
    vec3 blended = color.rgb;
    if (layers[index].blend == BLEND_MULTIPLY) blended *= beneath;
    if (layers[index].blend == BLEND_LUMINOSITY) blended = withLuma(beneath, dot(color.rgb, LUMA));
    return mix(beneath, blended, color.a);
}

struct Layered {
    vec3 albedo; // Linear.
    float naturalShare; // What colour maps leave uncovered. Only that may be mottled, or values would be misread.
    float uncoveredShare; // Of the ground beneath.
};

Layered withLitLayers(vec3 albedo, Surface surface) {
    if (LAYER_COUNT == 0) return Layered(albedo, 1.0, 1.0);
    vec3 code = encodeSrgb(albedo);
    float naturalShare = 1.0;
    float uncoveredShare = 1.0;
    for (int index = 0; index < LAYER_COUNT; index++) {
        if (!layers[index].isLit) continue;
        vec4 color = layerColor(index, surface);
        code = blendLayer(index, code, color);
        if (layers[index].blend != BLEND_NORMAL) continue;
        uncoveredShare *= 1.0 - color.a;
        if (layers[index].hasColormap) naturalShare *= 1.0 - color.a;
    }
    return Layered(decodeSrgb(code), naturalShare, uncoveredShare);
}

// Over the finished picture, which holds the lit layers already.
vec3 withUnlitLayers(vec3 lit, Surface surface) {
    vec3 code = lit;
    for (int index = 0; index < LAYER_COUNT; index++) {
        if (!layers[index].isLit) {
            code = blendLayer(index, code, layerColor(index, surface));
        } else if (code != lit && layers[index].blend == BLEND_NORMAL) {
            code = mix(code, lit, layerColor(index, surface).a);
        }
    }
    // Lines are part of the lit picture, and stay on top.
    float ink = HAS_CONTOURS ? contourInk(surface) : 0.0;
    if (HAS_GRATICULE) ink = max(ink, graticuleInk(surface));
    return mix(code, lit, ink);
}

#endif
