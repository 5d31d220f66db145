// What every shader of a frame shares. `src/render/blocks.rs` mirrors the blocks, and a test holds the two together.
// Macros such as TILE_BITS come from `src/constants.rs`.
//
// "Position" always means metres from the eye, along world axes.

layout(constant_id = 0) const int SHAPE = 0;
const int PLANE = 0, CUBE = 1, EQUIRECTANGULAR = 2;

layout(constant_id = 1) const int MODE = 0;
const int SHADED = 0, LAMBERT = 1, WIREFRAME = 2, LOD = 3, MORPH = 4, QUADRANTS = 5, TILES = 6, NORMALS = 7, BOUNDS = 8;

// Whether LOD distance is measured through space, as the `distance` rule does.
layout(constant_id = 2) const bool DISTANCE_RULE = false;

// Effects that are off are compiled out. As uniforms they would also have Mesa 22's lavapipe compile, and leak, a
// shader every frame.
layout(constant_id = 3) const bool HAS_AIR = false;
layout(constant_id = 4) const bool HAS_SHADOWS = false;
layout(constant_id = 5) const bool HAS_GRAIN = false;
layout(constant_id = 6) const bool HAS_DETAIL = false;
layout(constant_id = 7) const bool HAS_CONTOURS = false;
layout(constant_id = 8) const bool HAS_GRATICULE = false;

layout(constant_id = 9) const int STYLE = 0;
const int IMAGERY = 0, NATURAL = 1, HEIGHT = 2, SLOPE = 3;

const float PI = 3.14159265358979;
const int LATTICE_SPAN = 1 << LATTICE_BITS;

layout(set = 0, binding = 0, std140) uniform Camera {
    mat4 positionToClip;
    // The ray through pixel p is rayAtOrigin + p.x * rayPerX + p.y * rayPerY, one metre deep.
    vec3 rayAtOrigin;
    float metresByDepth; // Depth is reversed, with no far plane: this over the distance along the view's axis.
    vec3 rayPerX;
    float pixelAngle;
    vec3 rayPerY;
    int grid;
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
    float radiusM;
    // Cube: of its three angles. Equirectangular: of longitude and latitude.
    vec3 anchorSin;
    float anchorWarpLength;
    vec3 anchorCos;
    int deepestLevel;
    // Cube: the anchor on the cube from -1 to 1, and 1 - abs() of that without the rounding.
    vec3 anchorWarp;
    int deepestTileLevel;
    vec3 anchorWarpGap;
    int deepestColorLevel;
    vec2 metresPerLattice;
    ivec2 extentLattice;

    // Where LOD distance is measured from: the selection's eye, or the ground under it from that under the anchor.
    vec3 lodOrigin;
    float lodHeightM;
    float lodFloorM;
    float lodPoleFloorM;
    float rootShadingReachM;
    float rootSizeM;
    // Depths up to this are left from earlier frames; see `src/render/depth_band.rs`.
    float skyDepth;
} camera;

layout(set = 0, binding = 1, std140) uniform Look {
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
    float sunCosRadius;
    int coarsestGrainBits;
} look;
