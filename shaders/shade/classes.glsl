// The colours of the debug views that measure something. `color_key.rs` paints the same ones.
#ifndef SHADE_CLASSES_GLSL
#define SHADE_CLASSES_GLSL

// From 0xRRGGBB.
vec3 unpackColor(int rgb) {
    return vec3((ivec3(rgb) >> ivec3(16, 8, 0)) & 0xFF) / 255.0;
}

// Cool for the lowest class and hot for the highest. The two at the ends take all that lies beyond them.
vec3 classColor(float index) {
    const int COLORS[] =
        {CLASS_COLOR_0, CLASS_COLOR_1, CLASS_COLOR_2, CLASS_COLOR_3, CLASS_COLOR_4, CLASS_COLOR_5, CLASS_COLOR_6};
    return unpackColor(COLORS[int(clamp(index, 0.0, float(COLORS.length() - 1)))]);
}

// Each class holds twice the error of the last.
vec3 errorColor(float errorPx) {
    return classColor(float(ERROR_CLASS_UP_TO_ONE_PIXEL) + ceil(log2(max(errorPx, 1e-6))));
}

// Each class holds a quarter of the area of the last, as each LOD does.
vec3 triangleColor(float areaPx) {
    return classColor(float(TRIANGLE_CLASS_UP_TO_ONE_PIXEL) - ceil(0.5 * log2(max(areaPx, 1e-6))));
}

#endif
