// From a position to a pixel's colour. The forward and the compute path both end here.

#include "frame.glsl"
#include "projection.glsl"
#include "tiles.glsl"
#include "surface.glsl"
#include "material.glsl"
#include "shadow.glsl"
#include "air.glsl"

// One light and one albedo, as other renderers are compared by.
const vec3 LAMBERT_LIGHT = vec3(-0.48, 0.6, 0.64);
const float LAMBERT_ALBEDO = 0.6;
const vec3 LUMINANCE = vec3(0.2126, 0.7152, 0.0722);
const vec3 PLAIN_BACKGROUND = vec3(0.0);
// Without air, shadows would be black.
const float AIRLESS_AMBIENT = 0.045;

vec3 rayThrough(vec2 pixel) {
    return camera.rayAtOrigin + pixel.x * camera.rayPerX + pixel.y * camera.rayPerY;
}

// Columns east, north and up.
mat3 localFrame(vec3 up) {
    vec3 east = SHAPE == PLANE ? vec3(1.0, 0.0, 0.0) : normalize(vec3(-up.y, up.x + 1e-20, 0.0));
    return mat3(east, cross(up, east), up);
}

vec3 distinctColor(float index) {
    return 0.55 + 0.4 * cos(2.4 * index + vec3(0.0, 2.1, 4.2));
}

// The level of the finest tile that shades a pixel, with tile edges in black and tiles still awaited in red stripes.
vec3 tileColor(Surface surface, vec2 pixel) {
    int wanted = min(int(surface.level), camera.deepestTileLevel), level = wanted;
    while (level > 0 && findTile(surface.spot, level).weight == 0.0) level--;
    TilePoint point = findTile(surface.spot, level);
    vec2 across = (point.cell + point.share - float(TILE_APRON)) / float(1 << TILE_BITS);
    mat2 perPixel = transpose(surface.perPixel) * surface.gradients / float(LATTICE_SPAN >> level);
    vec3 color = distinctColor(float(level)) * (1.0 - max(lines(across.x, perPixel[0], 1.0), lines(across.y, perPixel[1], 1.0)));
    return (level < wanted || point.weight < 1.0) && fract((pixel.x + pixel.y) / 12.0) < 0.3 ? vec3(0.9, 0.05, 0.05) : color;
}

// Wide cells average slopes away. Where detail is invented anyway, the light gets them back.
float lostSlopeGain(Surface surface) {
    float cellM = camera.rootSizeM * exp2(-surface.level - float(TILE_BITS));
    return MODE == SHADED ? 1.0 + min(look.detail, 1.0) * clamp(0.5 * log2(cellM / 250.0), 0.0, 3.0) : 1.0;
}

// Linear light leaving the ground; in the other modes, the final colour.
vec3 shadeGround(vec3 position, vec2 pixel, float sun) {
    Surface surface = surfaceAt(position);
    vec3 normal = normalOf(surface, look.normalStrength * lostSlopeGain(surface));
    if (MODE != SHADED) {
        vec3 local = normal * localFrame(surface.up);
        float lambert = max(dot(local, LAMBERT_LIGHT), 0.0);
        if (MODE == LAMBERT) return vec3(LAMBERT_ALBEDO * lambert);
        if (MODE == NORMALS) return local * 0.5 + 0.5;
        return (0.35 + 0.75 * lambert) * (MODE == TILES ? tileColor(surface, pixel) : vec3(MODE == BOUNDS ? 0.55 : 1.0));
    }

    float sunCos = dot(surface.up, look.toSun);
    // On an airless globe, slopes past the terminator must not catch a sun that has set.
    vec3 direct = vec3(smoothstep(-0.08, 0.0, sunCos)), sky = vec3(AIRLESS_AMBIENT * (0.15 + smoothstep(-0.1, 0.3, sunCos)));
    if (HAS_AIR) {
        float altitudeM = look.eyeAltitudeM + surface.riseM * camera.exaggeration;
        direct = sunTransmittance(altitudeM, sunCos);
        sky = scatteredLight(altitudeM, sunCos, 1.0) + 0.002;
    }
    // A slope sees less sky, most of it on the sun's side, and some sunlit ground instead.
    float openness = 0.5 + 0.5 * dot(normal, surface.up);
    vec3 bounce = look.groundAlbedo * (direct * max(sunCos, 0.0) + sky) * (1.1 - openness);
    sky *= openness * (1.0 + 0.5 * dot(normal - surface.up, look.toSun));
    return withMapLines(albedoOf(surface) * (direct * (sun * max(dot(normal, look.toSun), 0.0)) + sky + bounce), surface);
}

vec3 shadeSky(vec3 ray) {
    return MODE == SHADED ? space(ray) : PLAIN_BACKGROUND;
}

// Exposure, some contrast, a long shoulder that keeps hues, sRGB, and a dither against banding.
vec4 develop(vec3 light, vec2 pixel) {
    if (MODE != SHADED) return vec4(light, 1.0);
    const float KNEE = 0.35, MIDDLE_GREY = 0.18, CONTRAST = 0.2;
    light = max(light * look.exposure, 0.0);
    light *= pow(dot(light, LUMINANCE) / MIDDLE_GREY + 0.2, CONTRAST);
    float luminance = dot(light, LUMINANCE), over = max(luminance - KNEE, 0.0) / (1.0 - KNEE);
    if (over > 0.0) {
        float shown = 1.0 - (1.0 - KNEE) * pow(1.0 + 3.0 * over, -1.0 / 3.0);
        vec3 tint = (light / luminance - 1.0) * shown;
        light = shown + tint / max(max(tint.r, max(tint.g, tint.b)) / (1.0 - shown), 1.0);
    }
    vec3 encoded = mix(12.92 * light, 1.055 * pow(light, vec3(1.0 / 2.4)) - 0.055, greaterThan(light, vec3(0.0031308)));
    uvec2 inPicture = uvec2(ivec2(pixel) + camera.cornerPx);
    float noise = float(scramble(inPicture.x + scramble(inPicture.y))) * exp2(-32.0);
    return vec4(encoded + (noise - 0.5) * 0.98 / 255.0, 1.0);
}
