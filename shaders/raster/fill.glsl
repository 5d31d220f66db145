// Fills a triangle's pixels with depth.
//
// Corners are snapped to 1/256 of a pixel, and coverage is then decided in exact integers. Two triangles that share an
// edge see the same line, and both take the pixels that lie on it, so nothing can fall between them.
#ifndef RASTER_FILL_GLSL
#define RASTER_FILL_GLSL

#include "raster/target.glsl"

const int SUBPIXEL_BITS = 8;
// Corners lie no farther than this from the frame's centre. That holds the largest frame, and the sums below fit an int.
const float GUARD_BAND_PX = 8400.0;
// No more than this many pixels each way are filled at once.
const int PIECE_SIDE = 64;

// A vertex on the screen.
struct Corner {
    ivec2 at; // In subpixels from the centre of the top left pixel.
    float depth; // 1 at the near plane.
};

// Its corners run clockwise on the screen, so its area is positive.
struct Triangle {
    ivec2 a;
    ivec2 b;
    ivec2 c;
    vec3 depths;
};

// `clip` lies inside the guard band. A vertex must come out the same wherever this is called.
Corner snap(vec4 clip) {
    precise float perW = 1.0 / clip.w;
    precise vec2 fromCentrePx = clip.xy * perW * (0.5 * targetSizePx());
    precise vec2 pixel = clamp(fromCentrePx, -GUARD_BAND_PX, GUARD_BAND_PX) + 0.5 * (targetSizePx() - 1.0);
    return Corner(ivec2(roundEven(pixel * float(1 << SUBPIXEL_BITS))), clip.z * perW);
}

// Twice the signed area between two vectors, in square subpixels.
struct Area {
    int coarse; // Over 256 and rounded down, within +-2^30. Its sign is exact.
    float value;
};

// Vectors that are `long`, of 2^15 subpixels or more, need 64 bits. Those are two ints here, which every GPU has.
Area areaBetween(ivec2 u, ivec2 v, bool areLong) {
    if (!areLong) {
        int area = u.x * v.y - u.y * v.x;
        return Area(area >> SUBPIXEL_BITS, float(area));
    }
    ivec2 highs;
    ivec2 lows;
    imulExtended(u, v.yx, highs, lows);
    uint borrow;
    uint low = usubBorrow(uint(lows.x), uint(lows.y), borrow);
    int high = highs.x - highs.y - int(borrow);
    // With the low half signed, a small negative area loses nothing as a float.
    float value = float(high + int(low >> 31)) * exp2(32.0) + float(int(low));
    const int LIMIT = 1 << (30 + SUBPIXEL_BITS - 32);
    if (high >= LIMIT) return Area(1 << 30, value);
    if (high < -LIMIT) return Area(-(1 << 30), value);
    return Area((high << (32 - SUBPIXEL_BITS)) | int(low >> SUBPIXEL_BITS), value);
}

// Fills pixels from `low` to `high`, which are under PIECE_SIDE apart. It takes every `stride`th from `first` on, so that
// several invocations can share the work.
void fill(Triangle triangle, ivec2 low, ivec2 high, ivec2 first, ivec2 stride, bool isLong) {
    ivec2 origin = low << SUBPIXEL_BITS;
    ivec2 a = triangle.a - origin;
    ivec2 b = triangle.b - origin;
    ivec2 c = triangle.c - origin;
    // The area from a pixel to each edge is the weight of the opposite corner. It is covered where none is negative.
    Area ofA = areaBetween(b, c, isLong);
    Area ofB = areaBetween(c, a, isLong);
    Area ofC = areaBetween(a, b, isLong);
    ivec3 weights = ivec3(ofA.coarse, ofB.coarse, ofC.coarse);
    ivec3 weightsPerX = ivec3(b.y - c.y, c.y - a.y, a.y - b.y);
    ivec3 weightsPerY = ivec3(c.x - b.x, a.x - c.x, b.x - a.x);

    // Depth is linear on the screen. Counting it from the farthest corner keeps small differences.
    float farthest = min(triangle.depths.x, min(triangle.depths.y, triangle.depths.z));
    float nearest = max(triangle.depths.x, max(triangle.depths.y, triangle.depths.z));
    vec3 perArea = (triangle.depths - farthest) / areaBetween(b - a, c - a, isLong).value;
    float depthAtLow = farthest + dot(perArea, vec3(ofA.value, ofB.value, ofC.value));
    vec2 depthPerPixel = vec2(dot(perArea, vec3(weightsPerX)), dot(perArea, vec3(weightsPerY))) * float(1 << SUBPIXEL_BITS);

    // One loop rather than two, so that invocations whose boxes differ in shape stay in step. It tests at its end, since
    // lavapipe 22 would run the body of a `for` once more, with every lane off.
    ivec2 last = high - low;
    if (any(greaterThan(first, last))) return;
    ivec2 at = first;
    do {
        ivec3 here = weights + at.x * weightsPerX + at.y * weightsPerY;
        if ((here.x | here.y | here.z) >= 0) {
            plot(low + at, clamp(depthAtLow + dot(depthPerPixel, vec2(at)), farthest, nearest));
        }
        at.x += stride.x;
        if (at.x > last.x) at = ivec2(first.x, at.y + stride.y);
    } while (at.y <= last.y);
}

#endif
