// The meshes themselves, and one triangle of one instance.
#ifndef MESHES_LIBRARY_GLSL
#define MESHES_LIBRARY_GLSL

#include "meshes/jobs.glsl"

// `src/plan/meshes.rs` says what the members of these three hold.
struct MeshVertex {
    vec3 position;
    uint color;
    vec3 normal;
    vec4 uvs;
};

struct MeshTexture {
    vec4 transform;  // A mat2.
    vec2 offset;
    int layer;  // -1 for none.
    uint choices;  // A byte each: how u wraps, how v wraps, and which set of coordinates it takes.
};

struct MeshMaterial {
    vec4 color;
    vec3 emissive;
    float metal;
    float roughness;
    float normalScale;
    float occlusionStrength;
    float cutoff;
    MeshTexture textures[TEXTURES_OF_A_MATERIAL];
    bool isUnlit;
};

layout(binding = MESH_VERTICES_BINDING, std430) readonly buffer MeshVertices {
    MeshVertex meshVertices[];
};

// Three vertices, and a material with its flags.
layout(binding = MESH_TRIANGLES_BINDING, std430) readonly buffer MeshTriangles {
    uvec4 meshTriangles[];
};

layout(binding = MESH_MATERIALS_BINDING, std430) readonly buffer MeshMaterials {
    MeshMaterial meshMaterials[];
};

layout(binding = MESH_TEXTURES_BINDING) uniform sampler2DArray meshTextures;

struct Facet {
    uint instance;
    int cascade;
    uvec3 vertices;
    uint material;
    uint flags;
    mat3 corners;  // Positions.
};

// A tag is a job's place in its list, and a triangle's place in that job.
Facet facetOf(uint list, uint tag) {
    uvec2 job = jobs[2u * (tag >> JOB_BITS) + list];
    uvec2 low = job & ((1u << JOB_SHIFT) - 1u);
    uvec4 triangle = meshTriangles[low.y + tag % JOB_TRIANGLES];
    uint flags = triangle.w & uint(DOUBLE_SIDED_BIT | CUT_OUT_BIT);
    Instance instance = instances[low.x];
    // The depth and the tags are drawn by two shaders, which must agree.
    precise mat3 corners;
    for (int corner = 0; corner < 3; corner++) {
        corners[corner] = axesOf(instance) * meshVertices[triangle[corner]].position + instance.origin;
    }
    return Facet(low.x, int(job.x >> JOB_SHIFT), triangle.xyz, triangle.w ^ flags, flags, corners);
}

mat3x4 clipsForTheEye(Facet facet) {
    precise mat3x4 clips;
    for (int corner = 0; corner < 3; corner++) clips[corner] = camera.positionToClip * vec4(facet.corners[corner], 1.0);
    return clips;
}

// The corners' weights at a point of the target, from -1 to 1. Differences from the point keep tiny triangles exact.
vec3 weightsAt(mat3x4 clips, vec2 point) {
    vec2 a = clips[0].xy - point * clips[0].w;
    vec2 b = clips[1].xy - point * clips[1].w;
    vec2 c = clips[2].xy - point * clips[2].w;
    vec3 areas = vec3(determinant(mat2(b, c)), determinant(mat2(c, a)), determinant(mat2(a, b)));
    float whole = areas.x + areas.y + areas.z;
    return whole == 0.0 ? vec3(1.0 / 3.0) : areas / whole;
}

// The weights at a pixel, and how they change to the next one in x and in y.
mat3 weightsAround(mat3x4 clips, ivec2 pixel, vec2 sizePx) {
    vec2 step = 2.0 / sizePx;
    vec2 point = (vec2(pixel) + 0.5) * step - 1.0;
    vec3 weights = weightsAt(clips, point);
    vec3 perX = weightsAt(clips, point + vec2(step.x, 0.0)) - weights;
    return mat3(weights, perX, weightsAt(clips, point + vec2(0.0, step.y)) - weights);
}

// A texture's coordinates at each corner.
mat3x2 coordinatesIn(MeshTexture texture, Facet facet) {
    mat3x2 coordinates;
    for (int corner = 0; corner < 3; corner++) {
        vec4 uvs = meshVertices[facet.vertices[corner]].uvs;
        coordinates[corner] = mat2(texture.transform) * (texture.choices >> 16 == 0u ? uvs.xy : uvs.zw) + texture.offset;
    }
    return coordinates;
}

// The sampler repeats, so mirroring and clamping are done here.
vec2 wrapped(vec2 at, uint choices) {
    uvec2 wraps = uvec2(choices, choices >> 8) & 0xFFu;
    at = mix(at, 1.0 - abs(mod(at, 2.0) - 1.0), equal(wraps, uvec2(WRAP_MIRROR)));
    vec2 halfTexel = 0.5 / vec2(textureSize(meshTextures, 0).xy);
    return mix(clamp(at, halfTexel, 1.0 - halfTexel), at, equal(wraps, uvec2(WRAP_REPEAT)));
}

// White where the material has no such texture. `weights` are from `weightsAround`.
vec4 texelOf(Facet facet, int use, mat3 weights) {
    MeshTexture texture = meshMaterials[facet.material].textures[use];
    if (texture.layer < 0) return vec4(1.0);
    mat3x2 at = coordinatesIn(texture, facet) * weights;
    return textureGrad(meshTextures, vec3(wrapped(at[0], texture.choices), float(texture.layer)), at[1], at[2]);
}

vec4 vertexColorOf(Facet facet, vec3 weights) {
    mat3x4 roots;
    for (int corner = 0; corner < 3; corner++) roots[corner] = unpackUnorm4x8(meshVertices[facet.vertices[corner]].color);
    return matrixCompMult(roots, roots) * weights;
}

#endif
