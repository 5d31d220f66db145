// The alpha of the radiance says what a pixel shows. It is over 0 on the map, and is 0 or 1 on all but water.
#ifndef COMMON_ALPHA_GLSL
#define COMMON_ALPHA_GLSL

float alphaOf(bool isOnMap, bool isWater) {
    if (isWater) return isOnMap ? 2.0 : -1.0;
    return float(isOnMap);
}

bool showsWater(float alpha) {
    return alpha < 0.0 || alpha > 1.0;
}

#endif
