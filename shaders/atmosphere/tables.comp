#version 450
// Marches one ray for each texel of the sky-view and aerial-perspective tables. Each step has an invocation of its own,
// since so few rays would leave most of a GPU idle.

#include "atmosphere/rays.glsl"
#include "common/air_tables.glsl"
layout(local_size_x = AIR_RAYS_A_WORKGROUP, local_size_z = AIR_VIEW_STEPS) in;

// A veil is two layers: what it adds, then what it takes. The sky has one veil, and the aerial perspective one a step.
layout(binding = SKY_VIEW_BINDING, rgba16f) uniform writeonly image2DArray skyView;
layout(binding = AERIAL_PERSPECTIVE_BINDING, rgba16f) uniform writeonly image2DArray aerialPerspective;

// A ray with what stays the same along it.
struct March {
    Crossing crossing;
    float eyeSunCos; // From the zenith to the sun, at the eye.
    float raySunCos;
    float rayleighPhase;
    vec3 aerosolPhase;
};

// One step of a ray.
struct Slab {
    vec3 opticalDepth;
    vec3 glow; // What it would add if it were opaque.
};

vec3 henyeyGreenstein(vec3 asymmetry, float cosine) {
    vec3 base = 1.0 + asymmetry * (asymmetry - 2.0 * cosine);
    return (1.0 - asymmetry * asymmetry) / (4.0 * PI * base * sqrt(base));
}

March startMarch(AirRay ray) {
    March march;
    float downward = cos(ray.fromNadir);
    march.crossing = crossingOf(downward, ray.meetsFloor);
    march.eyeSunCos = dot(look.eyeUp, look.toSun);
    float sunward = sin(ray.fromNadir) * cos(ray.bearing);
    march.raySunCos = sunward * dot(look.sunBearing, look.toSun) - downward * march.eyeSunCos;
    march.rayleighPhase = 3.0 / (16.0 * PI) * (1.0 + march.raySunCos * march.raySunCos);
    // Dust scatters in a narrow lobe, strongest in blue, and in a wide one. Their mix was chosen by eye.
    vec3 wide = henyeyGreenstein(vec3(0.3), march.raySunCos);
    vec3 narrow = henyeyGreenstein(look.aerosolAsymmetry, march.raySunCos);
    march.aerosolPhase = mix(wide, narrow, 0.6);
    return march;
}

float sunCosAt(March march, float distanceM, float radiusM) {
    return (eyeRadiusM() * march.eyeSunCos + distanceM * march.raySunCos) / radiusM;
}

Slab slabOf(March march, int index) {
    float fromM = distanceAfter(march.crossing, float(index));
    float toM = distanceAfter(march.crossing, float(index + 1));
    float middleM = (fromM + toM) / 2.0;
    // The altitude comes from the gain in the radius's square, as a difference of radii would round it away.
    float gainM2 = middleM * (middleM - 2.0 * march.crossing.lowestAtM);
    float radiusM = sqrt(max(eyeRadiusM() * eyeRadiusM() + gainM2, look.airRadiusM * look.airRadiusM));
    float altitudeM = max(look.eyeOverFloorM + gainM2 / (radiusM + eyeRadiusM()), 0.0);
    float sunCos = sunCosAt(march, middleM, radiusM);

    float aerosolDensity = exp(-altitudeM / look.aerosolHeightM);
    vec3 rayleigh = look.rayleighScattering * exp(-altitudeM / look.rayleighHeightM);
    vec3 aerosol = look.aerosolScattering * aerosolDensity;
    vec3 extinction = max(rayleigh + look.aerosolExtinction * aerosolDensity, 1e-20);
    vec3 once = sunTransmittance(altitudeM, sunCos) * (rayleigh * march.rayleighPhase + aerosol * march.aerosolPhase);
    vec3 often = multipleScattering(altitudeM, sunCos) * (rayleigh + aerosol);
    return Slab(extinction * (toM - fromM), PI * (once + often) / extinction);
}

// `density` scales the slab's air.
Veil veilOf(Slab slab, float density) {
    vec3 depth = slab.opticalDepth * density;
    // For thin air, 1 - exp() would be all rounding.
    vec3 opacity = mix(depth, 1.0 - exp(-depth), greaterThan(depth, vec3(1e-3)));
    return Veil(opacity * slab.glow, opacity);
}

Veil withVeilBehind(Veil front, Veil back) {
    vec3 left = 1.0 - front.taken;
    return Veil(front.added + left * back.added, front.taken + left * back.taken);
}

// Past the edge of a plane, the floor stands in for the rest of the world.
Veil withFloorBehind(Veil veil, March march) {
    float sunCos = sunCosAt(march, march.crossing.toM, look.airRadiusM);
    vec3 light = sunTransmittance(0.0, sunCos) * max(sunCos, 0.0) + skylight(0.0, sunCos);
    return Veil(veil.added + (1.0 - veil.taken) * look.groundAlbedo * light, vec3(1.0));
}

// By step and by ray.
shared Veil overGround[AIR_VIEW_STEPS][AIR_RAYS_A_WORKGROUP];
shared Veil overSky[AIR_VIEW_STEPS][AIR_RAYS_A_WORKGROUP];

void main() {
    ivec2 texel = ivec2(gl_GlobalInvocationID.xy);
    uint column = gl_LocalInvocationID.x;
    int index = int(gl_LocalInvocationID.z);
    AirRay ray = rayOfTexel(texel);
    March march = startMarch(ray);
    Slab slab = slabOf(march, index);
    overGround[index][column] = veilOf(slab, look.aerialPerspective);
    overSky[index][column] = veilOf(slab, 1.0);
    barrier();

    Veil ofGround = CLEAR;
    for (int step = 0; step <= index; step++) ofGround = withVeilBehind(ofGround, overGround[step][column]);
    imageStore(aerialPerspective, ivec3(texel, 2 * index), vec4(ofGround.added, 0.0));
    imageStore(aerialPerspective, ivec3(texel, 2 * index + 1), vec4(ofGround.taken, 0.0));
    if (index > 0) return;

    Veil ofSky = CLEAR;
    for (int step = 0; step < AIR_VIEW_STEPS; step++) ofSky = withVeilBehind(ofSky, overSky[step][column]);
    if (ray.meetsFloor) ofSky = withFloorBehind(ofSky, march);
    imageStore(skyView, ivec3(texel, 0), vec4(ofSky.added, 0.0));
    imageStore(skyView, ivec3(texel, 1), vec4(ofSky.taken, 0.0));
}
