// Contours and the graticule.
#ifndef SHADE_MAP_LINES_GLSL
#define SHADE_MAP_LINES_GLSL

#include "shade/cover.glsl"

// How much of a pixel is covered by lines where `value` is a whole number. Lines fade before they merge.
float lines(float value, vec2 perPixel, float widthPx) {
    float change = max(length(perPixel), 1e-9);
    float awayPx = abs(value - round(value)) / change;
    return clamp(widthPx / 2.0 + 0.5 - awayPx, 0.0, 1.0) * (1.0 - smoothstep(0.2, 0.5, change));
}

float contourInk(Surface surface) {
    // Ground that is exactly level at a contour's height would be one solid line.
    if (length(surface.slope) < 1e-6) return 0.0;
    float value = heightOf(surface) / look.contourM;
    vec2 perPixel = surface.slope * surface.perPixel / look.contourM;
    float everyOne = 0.7 * lines(value, perPixel, 1.0);
    float everyFifth = 0.9 * lines(value / 5.0, perPixel / 5.0, 1.8);
    return max(everyOne, everyFifth) * (1.0 - voidShareAt(surface));
}

float graticuleInk(Surface surface) {
    // Both count grid lines.
    vec2 value;
    mat2x3 gradients;
    if (HAS_EDGES) {
        mat2 perStep = mat2(look.gridPerStep);
        value = look.gridAtAnchor + perStep * (vec2(surface.spot.lattice - camera.anchorLattice.xy) + surface.spot.fraction);
        gradients = surface.gradients * transpose(perStep);
    } else {
        vec3 up = directionUnder(surface.up);
        vec3 east = normalize(vec3(-up.y, up.x, 0.0));
        value = degrees(vec2(atan(up.y, up.x), atan(up.z, length(up.xy)))) / look.graticule;
        gradients = mat2x3(east / length(up.xy), cross(up, east)) * degrees(1.0 / camera.radiusM) / look.graticule;
    }
    float meridians = lines(value.x, gradients[0] * surface.perPixel, 1.0);
    float parallels = lines(value.y, gradients[1] * surface.perPixel, 1.0);
    return max(meridians, parallels);
}

// Over a lit colour: contours in black, and the graticule in a white that exposure does not change.
vec3 withMapLines(vec3 light, Surface surface) {
    if (HAS_CONTOURS) light *= 1.0 - contourInk(surface);
    if (HAS_GRATICULE) light = mix(light, vec3(0.9) / (IS_LIT ? look.exposure : 1.0), 0.6 * graticuleInk(surface));
    return light;
}

#endif
