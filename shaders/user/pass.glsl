// All that a `[[pass]]` is given. Names may be added here; none may change or go.
//
// Positions are metres east, north and up from the eye, as drawn. Pixels count from the top left.
#ifndef USER_PASS_GLSL
#define USER_PASS_GLSL

layout(push_constant) uniform PassCamera {
    // Times (x, y, 1), the ray through that point of the frame, one metre deep. Pixel centres lie at halves.
    vec3 rayPerX;
    float eyeHeightM;
    vec3 rayPerY;
    float timeS; // On the clock of the paths.
    vec3 rayAtOrigin;
    float curvature; // 1 over the eye's distance from the body's centre, or 0 on a flat plane.
    vec3 toSun;
    float metresByDepth; // This over a depth is the distance along the view's axis.
    ivec2 sizePx;
    float skyDepth; // Depths up to this are sky.
} camera;

layout(binding = DEPTH_BINDING) uniform sampler2D depth;

#ifdef AFTER_RESOLVE
// sRGB codes from 0 to 1.
layout(binding = RADIANCE_BINDING, rgba8) uniform image2D picture;
#else
// Linear light, in which white ground that faces the sun is about 1. Keep its alpha.
layout(binding = RADIANCE_BINDING, rgba16f) uniform image2D radiance;
#endif

#ifdef READS_NEIGHBOURS
// A copy of that image as it was before the pass. Define the macro above your #include.
layout(binding = BEFORE_BINDING) uniform sampler2D before;
#endif

// Workgroups at the right and the bottom reach past the frame.
bool isInFrame(ivec2 pixel) {
    return all(greaterThanEqual(pixel, ivec2(0))) && all(lessThan(pixel, camera.sizePx));
}

bool isSky(ivec2 pixel) {
    return texelFetch(depth, pixel, 0).r <= camera.skyDepth;
}

// Of what a pixel shows. The sky is a million kilometres away.
vec3 positionAt(ivec2 pixel) {
    vec3 ray = camera.rayAtOrigin + (pixel.x + 0.5) * camera.rayPerX + (pixel.y + 0.5) * camera.rayPerY;
    return ray * (isSky(pixel) ? 1e9 : camera.metresByDepth / texelFetch(depth, pixel, 0).r);
}

// Over the datum, as drawn. It takes the body for a sphere.
float heightAt(vec3 position) {
    float gain = camera.curvature * dot(position, position) + 2.0 * position.z;
    return camera.eyeHeightM + gain / (sqrt(1.0 + camera.curvature * gain) + 1.0);
}

#include "user/isolation.glsl"
#include "user/inputs.glsl"

#endif
