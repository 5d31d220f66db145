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
    // Metres east and north on a plane, and degrees on a globe.
    vec2 coordinates = vec2(surface.spot.lattice) * camera.metresPerLattice;
    mat2x3 gradients = mat2x3(vec3(1.0, 0.0, 0.0), vec3(0.0, 1.0, 0.0));
    if (SHAPE != PLANE) {
        vec3 up = surface.up;
        vec3 east = normalize(vec3(-up.y, up.x, 0.0));
        coordinates = degrees(vec2(atan(up.y, up.x), atan(up.z, length(up.xy))));
        gradients = mat2x3(east / length(up.xy), cross(up, east)) * degrees(1.0 / camera.radiusM);
    }
    vec2 value = coordinates / look.graticule;
    float meridians = lines(value.x, gradients[0] * surface.perPixel / look.graticule, 1.0);
    float parallels = lines(value.y, gradients[1] * surface.perPixel / look.graticule, 1.0);
    return max(meridians, parallels);
}

// Over a lit colour: contours in black, and the graticule in a white that exposure does not change.
vec3 withMapLines(vec3 light, Surface surface) {
    if (HAS_CONTOURS) light *= 1.0 - contourInk(surface);
    if (HAS_GRATICULE) light = mix(light, vec3(0.9) / (IS_LIT ? look.exposure : 1.0), 0.6 * graticuleInk(surface));
    return light;
}

#endif
