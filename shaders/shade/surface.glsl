// The ground at a pixel, from finer data than the mesh.
#ifndef SHADE_SURFACE_GLSL
#define SHADE_SURFACE_GLSL

#include "common/projection.glsl"
#include "common/tiles.glsl"

const int MOST_STEPS_BACK = 3;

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

// The heights round a spot. Differences are per lattice step.
struct Relief {
    float riseM;
    vec2 gradient;
    float laplacian;
};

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

Relief reliefInTile(TilePoint point, int level) {
    Cross near = crossAt(point);
    float perStep = 0.5 * powerOfTwo(level + TILE_BITS - LATTICE_BITS);
    float laplacian = dot(near.aheadM + near.behindM, vec2(perStep));
    return Relief(near.centreM, (near.aheadM - near.behindM) * perStep, laplacian);
}

// Blends tiles as `riseAt` does.
Relief reliefAt(Spot spot, float shading) {
    Relief sum = Relief(0.0, vec2(0.0), 0.0);
    float weightLeft = 1.0;
    for (int level = min(int(shading), camera.deepestTileLevel); level >= 0 && weightLeft > 0.0; level--) {
        TilePoint point = findTile(spot, level);
        float weight = point.weight * levelWeight(level, shading);
        if (weight > 0.0) {
            Relief relief = reliefInTile(point, level);
            sum.riseM += weightLeft * weight * relief.riseM;
            sum.gradient += weightLeft * weight * relief.gradient;
            sum.laplacian += weightLeft * weight * relief.laplacian;
            weightLeft *= 1.0 - weight;
        }
    }
    return sum;
}

// Meridians crowd at a pole, and differences between their samples would pinch the shading. These are taken a
// whole cell apart, along axes that do not turn there.
vec3 polarSlope(Surface surface) {
    float level = min(surface.level, float(camera.deepestTileLevel) + 0.5);
    float stepM = camera.radiusM * PI * exp2(0.5 - level - float(TILE_BITS));
    vec3 way = normalize(cross(surface.up, vec3(1.0, 0.0, 0.0)));
    vec3 slope = vec3(0.0);
    for (int side = 0; side < 4; side++) {
        slope += way * shadedRiseAt(locate(surface.position + way * stepM), level);
        way = cross(surface.up, way);
    }
    return slope / (2.0 * stepM);
}

// Where the rays of the next pixels meet the plane through a position.
mat2x3 positionPerPixel(vec3 position, vec3 normal) {
    // Ground that is seen edge on, or from behind, counts as facing the eye a little.
    vec3 alongRay = position / min(dot(position, normal), -0.02 * length(position));
    float depthM = (camera.positionToClip * vec4(position, 1.0)).w;
    vec3 perX = camera.rayPerX - alongRay * dot(camera.rayPerX, normal);
    vec3 perY = camera.rayPerY - alongRay * dot(camera.rayPerY, normal);
    return depthM * mat2x3(perX, perY);
}

Surface surfaceAt(vec3 position) {
    Surface surface;
    surface.position = position;
    surface.spot = locate(position);
    surface.level = shadingLevel(length(position));
    surface.up = upAt(position);
    surface.gradients = latticeGradients(surface.spot, surface.up);

    Relief relief = reliefAt(surface.spot, surface.level);
    surface.riseM = relief.riseM;
    surface.slope = surface.gradients * relief.gradient;
    surface.hollow = relief.laplacian * length(surface.gradients[1]);
    if (SHAPE == EQUIRECTANGULAR) {
        float nearPole = 1.0 - smoothstep(0.05, 0.1, length(surface.up.xy));
        if (nearPole > 0.0) surface.slope = mix(surface.slope, polarSlope(surface), nearPole);
    }
    surface.perPixel = positionPerPixel(position, normalOf(surface, 1.0));
    return surface;
}

// On a crest, a pixel of the mesh can lie on the data's far side, which no eye sees and which may be in shadow. This
// steps back along the ray to ground that faces the eye, by one shading cell, then two, then four.
Surface visibleSurfaceAt(vec3 position) {
    float stepShare = camera.rootSizeM / camera.rootShadingReachM * powerOfTwo(-TILE_BITS);
    // With its only call inside the loop, lavapipe 26 gives a fragment shader wrong surfaces.
    Surface surface = surfaceAt(position);
    for (int steps = 0; steps < MOST_STEPS_BACK; steps++) {
        float facingCos = -dot(normalOf(surface, 1.0), normalize(position));
        // A sharp crest turns away within the pixel.
        float turnInCell = clamp(-2.0 * surface.hollow * camera.exaggeration, 0.0, 0.3);
        if (MODE != MODE_SHADED || facingCos >= turnInCell) break;
        position *= 1.0 - min(stepShare * float(1 << steps), 0.1);
        surface = surfaceAt(position);
    }
    return surface;
}

#endif
