// From a position to the ground there.
#ifndef SHADE_FIND_SURFACE_GLSL
#define SHADE_FIND_SURFACE_GLSL

#include "shade/tile_blend.glsl"

const int MOST_STEPS_BACK = 3;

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

    TileBlend blend = blendTiles(surface.spot, surface.level, surface.up);
    surface.light = blend.light;
    surface.inventedCover = blend.inventedCover;
    Relief relief = blend.relief;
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

bool facesEye(Surface surface) {
    float facingCos = -dot(normalOf(surface, 1.0), normalize(surface.position));
    // A sharp crest turns away within the pixel.
    float turnInCell = clamp(-2.0 * surface.hollow * camera.exaggeration, 0.0, 0.3);
    return MODE != MODE_SHADED || facingCos >= turnInCell;
}

// One shading cell nearer to the eye at the first step, and twice as far at each next.
vec3 steppedBack(vec3 position, int step) {
    float cellShare = camera.rootSizeM / camera.rootShadingReachM * powerOfTwo(-TILE_BITS);
    return position * (1.0 - min(cellShare * float(1 << step), 0.1));
}

// On a crest, a pixel of the mesh can lie on the data's far side, which no eye sees and which may be in shadow. This
// steps back along the ray to ground that faces the eye.
Surface visibleSurfaceAt(vec3 position) {
#ifdef GL_FRAGMENT_SHADER
    // With its only call inside the loop, lavapipe 26 gives a fragment shader wrong surfaces.
    Surface surface = surfaceAt(position);
    for (int step = 0; step < MOST_STEPS_BACK && !facesEye(surface); step++) {
        surface = surfaceAt(steppedBack(surface.position, step));
    }
#else
    // One call makes one copy of its code, which is faster.
    Surface surface;
    int step = 0;
    do {
        surface = surfaceAt(position);
        position = steppedBack(position, step);
    } while (!facesEye(surface) && ++step <= MOST_STEPS_BACK);
#endif
    return surface;
}

#endif
