// Between lattice coordinates on a face and positions, in both directions.

// A point on a face, in lattice steps.
struct Spot {
    int face;
    ivec2 lattice;
    vec2 fraction;
};

const float CUBE_RADIANS = PI / 2.0 / float(LATTICE_SPAN);
const vec2 EQUIRECTANGULAR_RADIANS = vec2(2.0 * PI, PI) / float(LATTICE_SPAN);

// For angles up to a right angle. The built-in sine is only exact to a fixed number of decimals,
// which is useless for the angle that a metre makes at a planet's centre.
vec3 exactSin(vec3 angle) {
    vec3 square = angle * angle;
    return angle + angle * square * (-1.0 / 6.0 + square * (1.0 / 120.0 + square * (-1.0 / 5040.0
        + square * (1.0 / 362880.0 - square / 40600000.0))));
}

// Orders (u, v, normal) along the world's axes, as `cube::axes` does.
#define FACE_TO_WORLD(type) type faceToWorld(int face, type uvn) { \
    type ordered = (face & 1) == 1 ? uvn : uvn.yxz; \
    return face < 2 ? ordered.zxy : face < 4 ? ordered.yzx : ordered; }
FACE_TO_WORLD(ivec3)
FACE_TO_WORLD(vec3)

#define WORLD_TO_FACE(type) type worldToFace(int face, type xyz) { \
    type ordered = face < 2 ? xyz.yzx : face < 4 ? xyz.zxy : xyz; \
    return (face & 1) == 1 ? ordered : ordered.yxz; }
WORLD_TO_FACE(ivec3)
WORLD_TO_FACE(vec3)

// Gives points that are one place the same coordinates.
ivec2 canonical(ivec2 lattice) {
    if (SHAPE == PLANE) return clamp(lattice, ivec2(0), camera.extentLattice);
    if (SHAPE == CUBE) return lattice;
    bool atPole = lattice.y == 0 || lattice.y == LATTICE_SPAN;
    return ivec2(atPole ? 0 : lattice.x & (LATTICE_SPAN - 1), lattice.y);
}

mat3 anchorEastNorthUp() {
    vec3 east = vec3(-camera.anchorSin.x, camera.anchorCos.x, 0.0);
    return mat3(east, cross(camera.anchorUp, east), camera.anchorUp);
}

// From the ground under the anchor to that at a lattice point, both at height 0. It starts from an exact
// integer difference, so a vertex comes out the same whichever patch or face draws it.
vec3 groundOffset(int face, ivec2 lattice) {
    if (SHAPE == PLANE) {
        return vec3(vec2(lattice - camera.anchorLattice.xy) * camera.metresPerLattice, 0.0);
    }
    if (SHAPE == CUBE) {
        ivec3 steps = faceToWorld(face, ivec3(lattice, (face & 1) * LATTICE_SPAN)) - camera.anchorLattice;
        // tan(a + d) - tan(a), by way of tan(d / 2).
        vec3 sinHalf = exactSin(vec3(steps) * (CUBE_RADIANS / 2.0));
        vec3 sinTurn = 2.0 * sinHalf * sqrt(1.0 - sinHalf * sinHalf);
        vec3 cosAngle = camera.anchorCos * (1.0 - 2.0 * sinHalf * sinHalf) - camera.anchorSin * sinTurn;
        vec3 warpChange = sinTurn / (cosAngle * camera.anchorCos);
        // normalize(w + dw) - normalize(w), with no difference of nearly equal numbers.
        float size = length(camera.anchorWarp + warpChange);
        float growth = dot(warpChange, 2.0 * camera.anchorWarp + warpChange) / (size + camera.anchorWarpLength);
        return (warpChange - camera.anchorUp * growth) * (camera.radiusM / size);
    }
    ivec2 steps = lattice - camera.anchorLattice.xy;
    steps.x = bitfieldExtract(steps.x, 0, LATTICE_BITS);
    vec2 halfTurn = vec2(steps) * (EQUIRECTANGULAR_RADIANS / 2.0);
    vec2 sinHalf = exactSin(vec3(halfTurn, 0.0)).xy;
    vec2 sinTurn = 2.0 * sinHalf * exactSin(vec3(PI / 2.0 - abs(halfTurn), 0.0)).xy;
    vec2 versine = 2.0 * sinHalf * sinHalf;
    float cosLatitude = camera.anchorCos.y * (1.0 - versine.y) - camera.anchorSin.y * sinTurn.y;
    float inward = cosLatitude * versine.x;
    vec3 local = vec3(cosLatitude * sinTurn.x, sinTurn.y + camera.anchorSin.y * inward, -versine.y - camera.anchorCos.y * inward);
    return anchorEastNorthUp() * local * camera.radiusM;
}

// `riseM` is the height over the anchor's, before exaggeration.
vec3 positionOf(vec3 ground, float riseM) {
    vec3 fromAnchor = ground + camera.anchorUp * (riseM * camera.exaggeration);
    if (SHAPE != PLANE) fromAnchor += ground * ((camera.anchorHeightM + riseM) * camera.exaggeration / camera.radiusM);
    return fromAnchor + camera.anchorPosition;
}

float anchorRadiusM() {
    return camera.radiusM + camera.anchorHeightM * camera.exaggeration;
}

// The exaggerated height of a position over the anchor's.
float riseOf(vec3 position) {
    vec3 offset = position - camera.anchorPosition;
    if (SHAPE == PLANE) return offset.z;
    vec3 scaled = offset / anchorRadiusM();
    return dot(offset, 2.0 * camera.anchorUp + scaled) / (length(camera.anchorUp + scaled) + 1.0);
}

vec3 upAt(vec3 position) {
    return SHAPE == PLANE ? camera.anchorUp : normalize(camera.anchorUp + (position - camera.anchorPosition) / anchorRadiusM());
}

// The spot under a position.
Spot locate(vec3 position) {
    vec3 offset = position - camera.anchorPosition;
    int face = 0;
    ivec2 from = camera.anchorLattice.xy;
    vec2 steps;
    if (SHAPE == PLANE) {
        steps = clamp(offset.xy / camera.metresPerLattice, -float(LATTICE_SPAN), float(LATTICE_SPAN - 64));
    } else if (SHAPE == CUBE) {
        vec3 change = offset * (camera.anchorWarpLength / anchorRadiusM());
        vec3 point = camera.anchorWarp + change, size = abs(point);
        face = size.x >= max(size.y, size.z) ? int(point.x > 0.0) : size.y >= size.z ? 2 + int(point.y > 0.0) : 4 + int(point.z > 0.0);
        vec3 warp = worldToFace(face, camera.anchorWarp), moved = worldToFace(face, change);
        float outward = (face & 1) == 1 ? 1.0 : -1.0;
        float growth = moved.z * outward - (warp.z * outward > 0.0 ? worldToFace(face, camera.anchorWarpGap).z : 1.0 + abs(warp.z));
        vec2 warpChange = (moved.xy - warp.xy * growth) / (1.0 + growth);
        steps = atan(warpChange, 1.0 + warp.xy * (warp.xy + warpChange)) / CUBE_RADIANS;
        from = worldToFace(face, camera.anchorLattice).xy;
    } else {
        vec3 local = offset / anchorRadiusM() * anchorEastNorthUp() + vec3(0.0, 0.0, 1.0);
        // From the axis: in the anchor's meridian, and how much more in all.
        float inMeridian = camera.anchorCos.y * local.z - camera.anchorSin.y * local.y;
        float fromAxis = length(vec2(inMeridian, local.x));
        float more = inMeridian > 0.0 ? local.x * local.x / (fromAxis + inMeridian) : fromAxis - inMeridian;
        vec2 turn = vec2(atan(local.x, inMeridian), atan(local.y - camera.anchorSin.y * more, local.z + camera.anchorCos.y * more));
        steps = turn / EQUIRECTANGULAR_RADIANS;
    }
    ivec2 lattice = from + ivec2(floor(steps));
    if (SHAPE == EQUIRECTANGULAR) lattice.x &= LATTICE_SPAN - 1;
    return Spot(face, clamp(lattice, ivec2(0), camera.extentLattice), fract(steps));
}

// How many lattice steps of u (column 0) and of v (column 1) a metre in each direction crosses.
mat2x3 latticeGradients(Spot spot, vec3 up) {
    if (SHAPE == PLANE) {
        return mat2x3(vec3(1.0 / camera.metresPerLattice.x, 0.0, 0.0), vec3(0.0, 1.0 / camera.metresPerLattice.y, 0.0));
    }
    if (SHAPE == CUBE) {
        vec3 p = worldToFace(spot.face, up);
        float scale = sign(p.z) / (camera.radiusM * CUBE_RADIANS);
        return mat2x3(faceToWorld(spot.face, vec3(p.z, 0.0, -p.x) * (scale / dot(p.xz, p.xz))),
                      faceToWorld(spot.face, vec3(0.0, p.z, -p.y) * (scale / dot(p.yz, p.yz))));
    }
    float longitude = float(spot.lattice.x) * EQUIRECTANGULAR_RADIANS.x - PI;
    vec3 east = vec3(-sin(longitude), cos(longitude), 0.0);
    // At a pole a cell has no width.
    vec2 metres = camera.radiusM * EQUIRECTANGULAR_RADIANS * vec2(max(length(up.xy), 0.01), 1.0);
    return mat2x3(east / metres.x, cross(up, east) / metres.y);
}
