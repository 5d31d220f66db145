// The ground at a pixel, from finer data than the mesh.
#ifndef SHADE_SURFACE_GLSL
#define SHADE_SURFACE_GLSL

#include "common/projection.glsl"
#include "common/tiles.glsl"

// The light that tiles keep for a spot. See `shadows/kept_light.glsl`.
struct KeptLight {
    bool isThere;
    float horizon;
    float occlusion;
    vec3 toSun; // Of its finest tile, which has the oldest.
};

struct Surface {
    vec3 position;
    Spot spot;
    float level; // To shade from.
    float riseM; // Of the data over the anchor, before exaggeration.
    vec3 up;
    vec3 slope; // Uphill along the ground, as long as the gradient, before exaggeration.
    float hollow; // How much higher the samples around are, as a slope.
    mat2x3 gradients; // See `latticeGradients`.
    mat2x3 perPixel; // How the position changes from one pixel to the next, in x and y.
    KeptLight light;
    float inventedCover; // From -1 for dark sand to 1 for bright dust.
};

// Before exaggeration.
float heightOf(Surface surface) {
    return camera.anchorHeightM + surface.riseM;
}

vec3 normalOf(Surface surface, float steepen) {
    return normalize(surface.up - surface.slope * (camera.exaggeration * steepen));
}

// Nearer the short side of a pixel's footprint, so that grazing ground stays crisp.
float pixelSizeM(Surface surface) {
    float acrossM = length(surface.perPixel[0]);
    float downM = length(surface.perPixel[1]);
    return mix(min(acrossM, downM), max(acrossM, downM), 0.15);
}

// What the ground is made of, at one pixel.
struct MaterialSample {
    vec3 albedo; // Linear.
    vec3 bumpSlope; // Uphill on its bumps, and as long as they are steep.
};

MaterialSample mixSamples(MaterialSample from, MaterialSample to, float share) {
    return MaterialSample(mix(from.albedo, to.albedo, share), mix(from.bumpSlope, to.bumpSlope, share));
}

// The rise at a point, and how much higher the ground is one cell from it each way.
struct Cross {
    float centreM;
    vec2 aheadM; // East and north.
    vec2 behindM;
};

// Taken at the four corners of the cell, and interpolated, so that its differences are continuous.
Cross crossAt(TilePoint point) {
    // Four blocks of 2 x 2 samples, which meet in the middle of the cell.
    vec4 sw = gatherRises(point, vec2(-1.0, -1.0));
    vec4 se = gatherRises(point, vec2(1.0, -1.0));
    vec4 nw = gatherRises(point, vec2(-1.0, 1.0));
    vec4 ne = gatherRises(point, vec2(1.0, 1.0));
    // For each corner of the cell, its own sample and the four beside it.
    vec4 centre = vec4(sw.w, se.z, nw.y, ne.x);
    vec4 east = vec4(se.z, se.w, ne.x, ne.y);
    vec4 west = vec4(sw.z, sw.w, nw.x, nw.y);
    vec4 north = vec4(nw.y, ne.x, nw.w, ne.z);
    vec4 south = vec4(sw.y, se.x, sw.w, se.z);

    vec2 far = point.share;
    vec2 near = 1.0 - far;
    vec4 blend = vec4(near.x * near.y, far.x * near.y, near.x * far.y, far.x * far.y);
    vec2 aheadM = vec2(dot(blend, east - centre), dot(blend, north - centre));
    vec2 behindM = vec2(dot(blend, west - centre), dot(blend, south - centre));
    return Cross(dot(blend, centre), aheadM, behindM);
}

#endif
