#version 450
// From light to the picture's 8-bit sRGB. With VEILS defined, the light first passes through the air.

#include "common/depth.glsl"
#include "resolve/develop.glsl"
#include "shade/find_surface.glsl"
#include "shade/layers.glsl"
#ifdef VEILS
#include "atmosphere/veil.glsl"
#endif

layout(binding = RADIANCE_BINDING, rgba16f) uniform readonly image2D radianceImage;
layout(binding = PICTURE_BINDING, rgba8) uniform writeonly image2D pictureImage;

void main() {
    ivec2 pixel = thisPixel();
    if (!isInFrame(pixel)) return;
    Seen seen = seenAt(pixel);
    vec4 radiance = imageLoad(radianceImage, pixel);
#ifdef VEILS
    radiance.rgb = throughAir(radiance.rgb, seen);
#endif
    vec4 color = vec4(IS_LIT ? develop(radiance.rgb, pixel) : encodeSrgb(clamp(radiance.rgb, 0.0, 1.0)), 1.0);
    // What is not part of the map has no alpha.
    bool isOnMap = seen.isGround && radiance.a > 0.0;
    if (HAS_UNLIT_LAYERS && isOnMap) color.rgb = withUnlitLayers(color.rgb, surfaceAt(seen.position));
    if (HAS_BACKGROUND && !seen.isGround) color = look.background;
    imageStore(pictureImage, pixel, color);
}
