// What every shader of a frame shares. `src/render/blocks` mirrors the blocks, and a test holds the two together.
// Macros in capitals that are defined nowhere here, such as TILE_BITS and CAMERA_BINDING, come from `src/constants.rs`.
//
// "Position" always means metres from the eye, along world axes.
#ifndef COMMON_FRAME_GLSL
#define COMMON_FRAME_GLSL

layout(constant_id = SHAPE_ID) const int SHAPE = PLANE;
// How often a normal is refined on a flattened body; 0 on a sphere.
layout(constant_id = FLATTENING_STEPS_ID) const int FLATTENING_STEPS = 0;
// Whether the latitudes of a flattened globe's lattice are angles at its centre, and not those of its normals.
layout(constant_id = IS_PLANETOCENTRIC_ID) const bool IS_PLANETOCENTRIC = false;
// See `src/geo/map_fit.rs`.
layout(constant_id = MAP_DEGREE_ID) const int MAP_DEGREE = 0;
layout(constant_id = MAP_NEWTON_STEPS_ID) const int MAP_NEWTON_STEPS = 0;
layout(constant_id = MODE_ID) const int MODE = MODE_SHADED;
layout(constant_id = STYLE_ID) const int STYLE = STYLE_IMAGERY;
// Whether LOD distance is measured through space, as the `distance` rule does.
layout(constant_id = DISTANCE_RULE_ID) const bool DISTANCE_RULE = false;
layout(constant_id = CULLS_BACK_FACES_ID) const bool CULLS_BACK_FACES = true;

// Effects that are off are compiled out. As uniforms they would also have Mesa 22's lavapipe compile, and leak, a
// shader every frame.
layout(constant_id = HAS_SKIRTS_ID) const bool HAS_SKIRTS = false;
layout(constant_id = HAS_AIR_ID) const bool HAS_AIR = false;
layout(constant_id = HAS_SHADOWS_ID) const bool HAS_SHADOWS = false;
layout(constant_id = HAS_GRAIN_ID) const bool HAS_GRAIN = false;
layout(constant_id = HAS_DETAIL_ID) const bool HAS_DETAIL = false;
layout(constant_id = HAS_CONTOURS_ID) const bool HAS_CONTOURS = false;
layout(constant_id = HAS_GRATICULE_ID) const bool HAS_GRATICULE = false;
layout(constant_id = LAYER_COUNT_ID) const int LAYER_COUNT = 0;
layout(constant_id = HAS_UNLIT_LAYERS_ID) const bool HAS_UNLIT_LAYERS = false;
layout(constant_id = HAS_OCCLUSION_ID) const bool HAS_OCCLUSION = false;
layout(constant_id = HAS_COMPUTED_MATERIALS_ID) const bool HAS_COMPUTED_MATERIALS = false;
layout(constant_id = MATERIAL_COUNT_ID) const int MATERIAL_COUNT = 0;
layout(constant_id = HAS_VOIDS_ID) const bool HAS_VOIDS = false;
layout(constant_id = SHOWS_VOIDS_ID) const bool SHOWS_VOIDS = false;
layout(constant_id = HAS_WATER_ID) const bool HAS_WATER = false;
layout(constant_id = HAS_BASE_ID) const bool HAS_BASE = false;
layout(constant_id = HAS_BACKGROUND_ID) const bool HAS_BACKGROUND = false;
layout(constant_id = IS_LIT_ID) const bool IS_LIT = true;
layout(constant_id = HAS_STARS_ID) const bool HAS_STARS = false;
// Whether the frame has no stars, and its tiles have all the light that it needs. See `src/render/passes/shade.rs`.
layout(constant_id = IS_LEAN_ID) const bool IS_LEAN = false;
layout(constant_id = HAS_MESHES_ID) const bool HAS_MESHES = false;
// Whether the scene has a model or a scatter. Without one, every mesh is a rock, which needs no material.
layout(constant_id = HAS_USER_MESHES_ID) const bool HAS_USER_MESHES = false;
// Whether natural colours go by Earth's snow line, rather than by the ramp's range.
layout(constant_id = HAS_SNOW_LINE_ID) const bool HAS_SNOW_LINE = false;
// Whether invented ground is that of the Moon, which no wind has sorted.
layout(constant_id = IS_LUNAR_ID) const bool IS_LUNAR = false;

layout(constant_id = HAS_CRESTS_ID) const bool HAS_CRESTS = false;
layout(constant_id = REFLECTANCE_ID) const int REFLECTANCE = LAMBERT;
// Whether the bounce pass gives the ground its light from other ground.
layout(constant_id = HAS_BOUNCE_ID) const bool HAS_BOUNCE = false;
// Whether the light is to be measured, and so has nothing that is there only to please the eye.
layout(constant_id = IS_PHYSICAL_ID) const bool IS_PHYSICAL = false;

// A map has a plane's lattice, and a globe's curve.
const bool HAS_EDGES = SHAPE == PLANE || SHAPE == MAP;
const bool IS_FLATTENED = FLATTENING_STEPS > 0;

const float PI = 3.14159265358979;
const int LATTICE_SPAN = 1 << LATTICE_BITS;

layout(binding = CAMERA_BINDING, std140) uniform Camera {
    mat4 positionToClip;
    // The ray through pixel p is rayAtOrigin + p.x * rayPerX + p.y * rayPerY, one metre deep.
    vec3 rayAtOrigin;
    float metresByDepth; // Depth is reversed, with no far plane: this over the distance along the view's axis.
    vec3 rayPerX;
    float pixelAngle; // Radians, in the middle of the view.
    vec3 rayPerY;
    int grid; // Cells along a patch.
    vec2 sizePx;
    // Of this frame in a larger picture.
    ivec2 cornerPx;

    // The anchor is the lattice point nearest the eye, at about its height. Positions are built from
    // differences to it, so nothing as large as a planet is ever rounded.
    ivec3 anchorLattice;
    float anchorHeightM; // Before exaggeration.
    vec3 anchorPosition;
    float exaggeration;
    vec3 anchorUp;
    float radiusM; // From height 0 under the anchor, straight down to the body's axis.
    // Cube: of its three angles. Equirectangular: of longitude and latitude.
    vec3 anchorSin;
    float anchorWarpLength;
    vec3 anchorCos;
    int deepestLevel; // Of the quadtree: that of LOD 0.
    // Cube: the anchor on the cube from -1 to 1, and 1 - abs() of that without the rounding.
    vec3 anchorWarp;
    int deepestTileLevel;
    vec3 anchorWarpGap;
    int deepestColorLevel;
    vec2 metresPerLattice;
    ivec2 extentLattice; // The far corner of the terrain on its face.

    // Where LOD distance is measured from: the selection's eye, or the ground under it from that under the anchor.
    vec3 lodOrigin;
    float lodHeightM; // These three are as in `Metric`.
    float lodFloorM;
    float lodPoleFloorM;
    float rootShadingReachM;
    float rootSizeM;
    // Depths up to this are left from earlier frames; see `src/render/depth_band.rs`.
    float skyDepth;
    float nearDepth; // At the near plane.
    int parity; // 0 and 1 in turn, from frame to frame.
    float eccentricitySquared;

    // The unit vector that the anchor's lattice point stands for. It is `anchorUp`, unless IS_PLANETOCENTRIC.
    vec3 anchorDirection;
    float latitudeFactor; // From the tangent of a normal's latitude to that of the latitude which users give.
    // These two, and the sine and cosine above, are in the frame of a map's fit.
    vec3 anchorEast;
    float anchorLongitude;
    // Of a map's polynomial round the anchor, two in each.
    vec4 mapTerms[32];
} camera;

layout(binding = LOOK_BINDING, std140) uniform Look {
    vec3 toSun;
    float exposure;
    vec3 rockColor;
    float aerialPerspective;
    vec4 ramp[RAMP_STOPS];
    vec2 rampRangeM;
    float contourM;
    float graticule;
    float normalStrength;
    float detail;
    float highestM; // Exaggerated.
    float grain;

    // The atmosphere is a shell whose floor is a sphere, also under a plane. Coefficients are per metre at that floor.
    vec3 rayleighScattering;
    float rayleighHeightM;
    vec3 aerosolScattering;
    float aerosolHeightM;
    vec3 aerosolExtinction;
    float airRadiusM;
    vec3 aerosolAsymmetry;
    float airDepthM;
    vec3 groundAlbedo;
    float eyeAltitudeM; // Above the floor.
    vec3 sunBearing; // Level at the eye, and towards the sun.
    float eyeOverFloorM; // As the air's rays take it: always some way up.
    // From the nadir to the floor's horizon, and to the edge of the air as it is seen from space.
    float horizonAngle;
    float airRimAngle;
    float sunRadius; // In radians.
    int coarsestGrainBits; // The largest cells of grain are 2^this metres wide.

    // See `common/pattern.glsl`: whole metres, and the rest.
    ivec3 eyeInPatternM;
    int deepestDataLevel; // This and `baseLevel` are as in `Terrain`.
    vec3 eyeInPatternFraction;
    int baseLevel;
    vec4 background; // sRGB, premultiplied.
    vec3 eyeUp; // In the space of `onSphere`.
    float waterLevelM; // Before exaggeration.
    // For a plane or a map, in grid lines: those that a lattice step along u crosses and along v, and the anchor's place.
    vec4 gridPerStep;
    vec2 gridAtAnchor;
    float polarStretch;
    float latitudeSin;  // Of a flat plane.

    mat3 worldToStars;
    float starGain;
    float timeS;  // On the clock of the paths.

    // See `src/render/reflectance.rs`.
    vec2 hapkePhase;
    float hapkeAlbedo;
    float hapkeGain;
    float surgeHeight;
    float surgeWidth;
    float roughnessTan;
    float roughnessChi;

    int deepestPossibleLevel;  // The deepest level that a tile of this terrain can have.
} look;

// Stretches a direction along the body's axis, by as much as makes the body a sphere. Air and water are met there.
vec3 onSphere(vec3 direction) {
    return IS_FLATTENED ? vec3(direction.xy, direction.z * look.polarStretch) : direction;
}

// Through a point of the frame, and one metre deep. Pixel centres lie at halves.
vec3 rayThrough(vec2 pixel) {
    return camera.rayAtOrigin + pixel.x * camera.rayPerX + pixel.y * camera.rayPerY;
}

#endif
