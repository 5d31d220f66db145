// What lies behind the air where there is no ground.
#ifndef SHADE_SPACE_GLSL
#define SHADE_SPACE_GLSL

#include "common/frame.glsl"

// Far under the true value, and chosen by eye: it only has to burn out.
const float SHOWN_SUN_RADIANCE = 60.0;
// The radiance image holds no more.
const float MOST_RADIANCE = 60000.0;

// A star is a bell of this deviation, and is cut off at that distance.
const float STAR_DEVIATION_PX = 0.55;
const float STAR_REACH_PX = 2.0;

struct Star {
    vec3 direction;
    float brightness;
    vec3 color;
};

// `src/render/stars.rs` sorts them by rows of declination and columns of right ascension.
layout(binding = STARS_BINDING, std430) readonly buffer Stars {
    uint firstStars[STAR_ROWS * STAR_COLUMNS + 4];
    Star stars[];
};

vec3 starlightInCell(int row, int column, vec3 ray) {
    int cell = row * STAR_COLUMNS + (column & (STAR_COLUMNS - 1));
    vec3 light = vec3(0.0);
    for (uint index = firstStars[cell]; index < firstStars[cell + 1]; index++) {
        float awayPx = distance(stars[index].direction, ray) / camera.pixelAngle;
        float bell = exp(-0.5 * awayPx * awayPx / (STAR_DEVIATION_PX * STAR_DEVIATION_PX));
        if (awayPx < STAR_REACH_PX) light += stars[index].color * stars[index].brightness * bell;
    }
    return light;
}

vec3 starlight(vec3 worldRay) {
    vec3 ray = look.worldToStars * worldRay;
    vec2 cellsPerRadian = vec2(STAR_COLUMNS / 2, STAR_ROWS) / PI;
    vec2 at = vec2(atan(ray.y, ray.x + 1e-20), atan(ray.z, length(ray.xy)) + PI / 2.0) * cellsPerRadian;
    // Columns narrow towards the poles. In a tiny picture, stars are too faint for the limits to matter.
    vec2 reach = STAR_REACH_PX * camera.pixelAngle * cellsPerRadian / vec2(max(length(ray.xy), 1e-4), 1.0);
    reach = min(reach, vec2(16.0, 2.0));
    ivec2 low = ivec2(floor(at - reach));
    ivec2 high = ivec2(floor(at + reach));
    vec3 light = vec3(0.0);
    for (int row = max(low.y, 0); row <= min(high.y, STAR_ROWS - 1); row++) {
        for (int column = low.x; column <= high.x; column++) light += starlightInCell(row, column, ray);
    }
    return light * look.starGain;
}

vec3 shadeSpace(vec3 ray) {
    if (MODE != MODE_SHADED) return vec3(0.0);
    float covered = smoothstep(-camera.pixelAngle, camera.pixelAngle, look.sunRadius - distance(ray, look.toSun));
    float sun = IS_PHYSICAL ? min(1.0 / (look.sunRadius * look.sunRadius), MOST_RADIANCE) : SHOWN_SUN_RADIANCE;
    return sun * covered + (HAS_STARS && !IS_LEAN && look.starGain > 0.0 ? starlight(ray) : vec3(0.0));
}

#endif
