// The equi-angular cube, in differences from the anchor. `src/geo/cube.rs` has the same projection in f64.
//
// A lattice point stands for an angle on each axis. Their tangents are a point on the cube from -1 to 1, its "warp",
// and that point's direction is the way up.
#ifndef COMMON_CUBE_GLSL
#define COMMON_CUBE_GLSL

#include "common/spot.glsl"

const float CUBE_RADIANS = PI / 2.0 / float(LATTICE_SPAN); // Of one lattice step.

bool isPositiveFace(int face) {
    return (face & 1) == 1;
}

// Orders (u, v, normal) along the world's axes, as `cube::axes` does. GLSL has no generics, so there are two of each.
vec3 faceToWorld(int face, vec3 uvn) {
    vec3 ordered = isPositiveFace(face) ? uvn : uvn.yxz;
    if (face < 2) return ordered.zxy;
    return face < 4 ? ordered.yzx : ordered;
}

ivec3 faceToWorld(int face, ivec3 uvn) {
    ivec3 ordered = isPositiveFace(face) ? uvn : uvn.yxz;
    if (face < 2) return ordered.zxy;
    return face < 4 ? ordered.yzx : ordered;
}

vec3 worldToFace(int face, vec3 xyz) {
    vec3 ordered = xyz;
    if (face < 4) ordered = face < 2 ? xyz.yzx : xyz.zxy;
    return isPositiveFace(face) ? ordered : ordered.yxz;
}

ivec3 worldToFace(int face, ivec3 xyz) {
    ivec3 ordered = xyz;
    if (face < 4) ordered = face < 2 ? xyz.yzx : xyz.zxy;
    return isPositiveFace(face) ? ordered : ordered.yxz;
}

int faceOf(vec3 direction) {
    vec3 size = abs(direction);
    if (size.x >= max(size.y, size.z)) return int(direction.x > 0.0);
    if (size.y >= size.z) return 2 + int(direction.y > 0.0);
    return 4 + int(direction.z > 0.0);
}

// From the anchor's direction to that of a lattice point.
vec3 cubeTurn(int face, ivec2 lattice) {
    ivec3 steps = faceToWorld(face, ivec3(lattice, (face & 1) * LATTICE_SPAN)) - camera.anchorLattice;
    // The anchor is at angle a and the point at a + d, and tan(a + d) - tan(a) = sin(d) / (cos(a + d) cos(a)).
    vec3 sinHalf = exactSin(vec3(steps) * (CUBE_RADIANS / 2.0));
    vec3 sinTurn = 2.0 * sinHalf * sqrt(1.0 - sinHalf * sinHalf);
    vec3 cosAngle = camera.anchorCos * (1.0 - 2.0 * sinHalf * sinHalf) - camera.anchorSin * sinTurn;
    vec3 warpChange = sinTurn / (cosAngle * camera.anchorCos);
    // normalize(warp + change) - normalize(warp), with no difference of nearly equal numbers.
    float warpLength = length(camera.anchorWarp + warpChange);
    float lengthChange = dot(warpChange, 2.0 * camera.anchorWarp + warpChange) / (warpLength + camera.anchorWarpLength);
    return (warpChange - camera.anchorDirection * lengthChange) / warpLength;
}

// The spot in the anchor's direction plus `directionChange`.
Spot cubeLocate(vec3 directionChange) {
    vec3 change = directionChange * camera.anchorWarpLength;
    int face = faceOf(camera.anchorWarp + change);
    vec3 anchor = worldToFace(face, camera.anchorWarp);
    vec3 moved = worldToFace(face, change);
    // How far the anchor lies under this face's plane, and then how far the point lies over it.
    float outward = isPositiveFace(face) ? 1.0 : -1.0;
    float anchorUnder = anchor.z * outward > 0.0 ? worldToFace(face, camera.anchorWarpGap).z : 1.0 + abs(anchor.z);
    float over = moved.z * outward - anchorUnder;
    // Back onto the face, and from a difference of tangents to one of angles.
    vec2 warpChange = (moved.xy - anchor.xy * over) / (1.0 + over);
    vec2 steps = atan(warpChange, 1.0 + anchor.xy * (anchor.xy + warpChange)) / CUBE_RADIANS;
    return spotAfter(face, worldToFace(face, camera.anchorLattice).xy, steps);
}

mat2x3 cubeGradients(int face, vec3 up) {
    vec3 onFace = worldToFace(face, up);
    float scale = sign(onFace.z) / (camera.radiusM * CUBE_RADIANS);
    vec3 ofU = vec3(onFace.z, 0.0, -onFace.x) * (scale / dot(onFace.xz, onFace.xz));
    vec3 ofV = vec3(0.0, onFace.z, -onFace.y) * (scale / dot(onFace.yz, onFace.yz));
    return mat2x3(faceToWorld(face, ofU), faceToWorld(face, ofV));
}

#endif
