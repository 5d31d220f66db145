// Cuts a triangle down to the near plane and the guard band (Sutherland and Hodgman, 1974). Few need it.
//
// The two triangles at an edge cut it at the same point, because both go through the planes in one order and measure
// from the end that is inside.
#ifndef RASTER_CLIP_GLSL
#define RASTER_CLIP_GLSL

#include "raster/triangle.glsl"

const int CLIP_PLANES = 5;
// Each plane adds a corner at most.
const int MOST_CORNERS = 3 + CLIP_PLANES;

// Negative outside. Plane 0 is the near one, and the rest are the sides of the guard band.
float insideBy(vec4 clip, int plane) {
    if (plane == 0) return clip.w - clip.z;
    int axis = (plane - 1) / 2;
    float side = plane % 2 == 0 ? 1.0 : -1.0;
    precise float inside = GUARD_BAND_PX * clip.w + side * clip[axis] * (0.5 * targetSizePx()[axis]);
    return inside;
}

// A bit for each plane that a vertex lies outside of.
uint planesOutside(vec4 clip) {
    uint planes = 0u;
    for (int plane = 0; plane < CLIP_PLANES; plane++) {
        if (insideBy(clip, plane) < 0.0) planes |= 1u << plane;
    }
    return planes;
}

vec4 crossing(vec4 inside, vec4 outside, int plane) {
    precise float share = insideBy(inside, plane) / (insideBy(inside, plane) - insideBy(outside, plane));
    precise vec4 point = inside + (outside - inside) * share;
    // On a long edge, rounding could leave it behind the eye.
    point.w = max(point.w, point.z);
    return point;
}

void clipAndDraw(vec4 a, vec4 b, vec4 c) {
    vec4 polygon[MOST_CORNERS];
    polygon[0] = a;
    polygon[1] = b;
    polygon[2] = c;
    int count = 3;
    for (int plane = 0; plane < CLIP_PLANES; plane++) {
        vec4 kept[MOST_CORNERS];
        int keptCount = 0;
        for (int index = 0; index < count; index++) {
            vec4 from = polygon[index];
            vec4 to = polygon[index + 1 < count ? index + 1 : 0];
            bool startsInside = insideBy(from, plane) >= 0.0;
            bool endsInside = insideBy(to, plane) >= 0.0;
            if (startsInside && keptCount < MOST_CORNERS) kept[keptCount++] = from;
            if (startsInside != endsInside && keptCount < MOST_CORNERS) {
                kept[keptCount++] = crossing(startsInside ? from : to, startsInside ? to : from, plane);
            }
        }
        polygon = kept;
        count = keptCount;
    }
    for (int index = 2; index < count; index++) {
        drawTriangle(snap(polygon[0]), snap(polygon[index - 1]), snap(polygon[index]));
    }
}

#endif
