// What a mesh is made of at one pixel, and the light that leaves it.
#ifndef MESHES_SURFACE_GLSL
#define MESHES_SURFACE_GLSL

#include "meshes/library.glsl"
#include "shade/lighting.glsl"

// The share of light that all but metals mirror, seen straight on.
const float DIELECTRIC_F0 = 0.04;

// The sun's disc is no point, so even a mirror spreads it.
const float LEAST_ROUGHNESS = 0.08;

struct MeshSurface {
    vec3 flatNormal;  // Of its triangle, on the side that is seen.
    vec3 normal;
    vec3 color;
    vec3 emissive;
    float metal;
    float roughness;
    float occlusion;
};

// glTF's green points up the picture, which is against v.
vec3 withNormalMap(vec3 normal, Facet facet, mat3 weights) {
    MeshTexture texture = meshMaterials[facet.material].textures[NORMAL_TEXTURE];
    if (texture.layer < 0) return normal;
    mat3x2 uvs = coordinatesIn(texture, facet);
    mat2 uvEdges = mat2(uvs[1] - uvs[0], uvs[2] - uvs[0]);
    if (determinant(uvEdges) == 0.0) return normal;
    mat2x3 perUv = mat2x3(facet.corners[1] - facet.corners[0], facet.corners[2] - facet.corners[0]) * inverse(uvEdges);
    vec3 right = normalize(perUv[0] - normal * dot(perUv[0], normal));
    vec3 top = cross(normal, right) * -sign(dot(cross(normal, right), perUv[1]));
    vec3 bent = texelOf(facet, NORMAL_TEXTURE, weights).xyz * 2.0 - 1.0;
    return normalize(mat3(right, top, normal) * vec3(bent.xy * meshMaterials[facet.material].normalScale, bent.z));
}

MeshSurface meshSurfaceAt(Facet facet, Instance instance, mat3 weights) {
    vec3 flatNormal = normalize(cross(facet.corners[1] - facet.corners[0], facet.corners[2] - facet.corners[0]));
    mat3 normals;
    for (int corner = 0; corner < 3; corner++) normals[corner] = meshVertices[facet.vertices[corner]].normal;
    vec3 own = normals * weights[0];
    bool hasNormals = dot(own, own) > 1e-6;
    vec3 normal = hasNormals ? normalize(own * inverse(axesOf(instance) / length(instance.up))) : flatNormal;
    float side = dot(flatNormal, facet.corners[0]) > 0.0 ? -1.0 : 1.0;

    // This much is a rock's whole material: matte, in the instance's tone.
    MeshSurface surface;
    surface.flatNormal = side * flatNormal;
    surface.normal = side * normal;
    surface.color = vec3(instance.tone);
    surface.emissive = vec3(0.0);
    surface.metal = 0.0;
    surface.roughness = 1.0;
    surface.occlusion = 0.0;
    if (!HAS_USER_MESHES) return surface;
    surface.normal = side * withNormalMap(normal, facet, weights);
    vec3 color = meshMaterials[facet.material].color.rgb * vertexColorOf(facet, weights[0]).rgb * instance.tone;
    surface.color = max(color, 0.0) * decodeSrgb(texelOf(facet, BASE_COLOR_TEXTURE, weights).rgb);
    surface.emissive = meshMaterials[facet.material].emissive * decodeSrgb(texelOf(facet, EMISSIVE_TEXTURE, weights).rgb);
    vec4 metalRoughness = texelOf(facet, METAL_ROUGHNESS_TEXTURE, weights);
    surface.metal = clamp(meshMaterials[facet.material].metal * metalRoughness.b, 0.0, 1.0);
    surface.roughness = clamp(meshMaterials[facet.material].roughness * metalRoughness.g, LEAST_ROUGHNESS, 1.0);
    surface.occlusion = meshMaterials[facet.material].occlusionStrength * (1.0 - texelOf(facet, OCCLUSION_TEXTURE, weights).r);
    return surface;
}

// What a rock at a position takes from the ground under it.
Surface groundUnder(MeshSurface rock, vec3 position) {
    Surface ground;
    ground.position = position;
    ground.spot = locate(position);
    ground.level = shadingLevel(length(position));
    ground.riseM = riseOf(position) / camera.exaggeration;
    ground.up = upAt(position);
    ground.gradients = latticeGradients(ground.spot, ground.up);
    ground.perPixel = positionPerPixel(position, rock.flatNormal);
    ground.light = blendTiles(ground.spot, ground.level, ground.up).light;
    return ground;
}

// Stone in the colour of the ground round it, with dust on its top. The numbers were chosen by eye.
MeshSurface asRock(MeshSurface rock, Surface ground) {
    vec4 picture = STYLE == STYLE_IMAGERY ? imagery(ground) : vec4(0.0);
    vec3 dust = picture.rgb + (1.0 - picture.a) * rampColor(heightShareOf(ground));

    Grain grain = grainAt(ground);
    rock.normal = withBumps(normalize(rock.normal + rock.flatNormal), 0.09 * grain.mottleSlope + 0.15 * grain.gritSlope);
    float dusty = smoothstep(0.45, 1.05, dot(rock.normal, ground.up) + 0.14 * grain.mottle + 0.1 * grain.grit);
    vec3 stone = stoneAlbedoUnder(dust) * rock.color * exp2(0.25 * grain.grit + 0.2 * grain.mottle);
    rock.color = mix(stone, dust, 0.55 * dusty);
    return rock;
}

// The microfacet model of glTF: GGX, with Smith's masking and Schlick's Fresnel term. `toEye` is a unit vector.
vec3 lightFrom(MeshSurface surface, vec3 toEye, Daylight daylight, float sunSeen) {
    vec3 diffuse = lightOn(surface.normal, daylight, sunSeen, surface.occlusion);
    vec3 f0 = mix(vec3(DIELECTRIC_F0), surface.color, surface.metal);
    vec3 halfway = normalize(toEye + look.toSun);
    float eyeCos = clamp(dot(surface.normal, toEye), 1e-3, 1.0);
    float sunCos = max(dot(surface.normal, look.toSun), 0.0);
    float halfCos = dot(surface.normal, halfway);

    float spread = surface.roughness * surface.roughness;
    float distribution = pow(spread / (halfCos * halfCos * (spread * spread - 1.0) + 1.0), 2.0);
    float visibility = 0.5 / mix(2.0 * sunCos * eyeCos, sunCos + eyeCos, spread);
    vec3 fresnel = mix(f0, vec3(1.0), pow(1.0 - clamp(dot(toEye, halfway), 0.0, 0.999), 5.0));
    vec3 glint = daylight.sun * fresnel * min(distribution * visibility * sunCos * sunSeen, 100.0);

    // Its surroundings are an even sky over even ground.
    vec3 groundLight = look.groundAlbedo * (daylight.sun * max(dot(daylight.up, look.toSun), 0.0) + daylight.sky);
    float skyShare = smoothstep(-spread - 0.02, spread + 0.02, dot(reflect(-toEye, surface.normal), daylight.up));
    vec3 ambientFresnel = mix(f0, vec3(1.0), (1.0 - surface.roughness) * pow(1.0 - min(eyeCos, 0.999), 5.0));
    vec3 mirrored = ambientFresnel * mix(groundLight, daylight.sky, skyShare) * (1.0 - surface.occlusion);

    // What rough metal's facets mask is scattered again, and leaves it evenly.
    float evenShare = mix(1.0 - DIELECTRIC_F0, 0.5 * spread, surface.metal);
    return surface.color * diffuse * evenShare + glint + mirrored * (1.0 - 0.5 * spread) + surface.emissive;
}

#endif
