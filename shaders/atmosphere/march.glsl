// Single scattering along a ray (Hillaire, 2020).
#ifndef ATMOSPHERE_MARCH_GLSL
#define ATMOSPHERE_MARCH_GLSL

#include "common/air_tables.glsl"

const int AIR_STEPS = 14;

vec3 henyeyGreenstein(vec3 asymmetry, float cosine) {
    vec3 base = 1.0 + asymmetry * (asymmetry - 2.0 * cosine);
    return (1.0 - asymmetry * asymmetry) / (4.0 * PI * base * sqrt(base));
}

// `beyond` as it looks through the air along a unit `ray`. A negative `distanceM` is the open sky.
vec3 throughAir(vec3 beyond, vec3 ray, float distanceM) {
    float eyeRadiusM = look.airRadiusM + look.eyeAltitudeM;
    float lowestAtM = -eyeRadiusM * dot(ray, camera.anchorUp);
    float missSquared = lowestAtM * lowestAtM - look.eyeAltitudeM * (eyeRadiusM + look.airRadiusM);
    float topSquared = missSquared + look.airDepthM * (look.airDepthM + 2.0 * look.airRadiusM);
    if (topSquared <= 0.0) return beyond;
    float fromM = max(lowestAtM - sqrt(topSquared), 0.0), toM = lowestAtM + sqrt(topSquared);
    float eyeSunCos = dot(camera.anchorUp, look.toSun), raySunCos = dot(ray, look.toSun);
    if (distanceM >= 0.0) {
        toM = min(toM, distanceM);
    } else if (missSquared > 0.0 && lowestAtM > 0.0) {
        // Past the edge of a plane, the floor stands in for the rest of the world.
        toM = max(lowestAtM - sqrt(missSquared), 0.0);
        float sunCos = (eyeRadiusM * eyeSunCos + toM * raySunCos) / look.airRadiusM;
        beyond = look.groundAlbedo * (sunTransmittance(0.0, sunCos) * max(sunCos, 0.0) + skylight(0.0, sunCos));
    }
    if (toM <= fromM) return beyond;

    float rayleighPhase = 3.0 / (16.0 * PI) * (1.0 + raySunCos * raySunCos);
    // Dust scatters in a narrow lobe, strongest in blue, and in a wide one.
    vec3 aerosolPhase = mix(henyeyGreenstein(vec3(0.3), raySunCos), henyeyGreenstein(look.aerosolAsymmetry, raySunCos), 0.6);
    // Steps are shortest where the ray is lowest.
    float densestM = clamp(lowestAtM, fromM, toM), before = -sqrt(densestM - fromM), after = sqrt(toM - densestM);
    float stride = (after - before) / float(AIR_STEPS);
    vec3 light = vec3(0.0), through = vec3(1.0);
    for (int count = 0; count < AIR_STEPS; count++) {
        vec2 ends = before + stride * (float(count) + vec2(0.0, 1.0));
        ends *= abs(ends);
        float atM = densestM + (ends.x + ends.y) / 2.0;
        float gain = atM * (atM - 2.0 * lowestAtM), radiusM = sqrt(eyeRadiusM * eyeRadiusM + gain);
        float altitudeM = max(look.eyeAltitudeM + gain / (radiusM + eyeRadiusM), 0.0);
        float sunCos = (eyeRadiusM * eyeSunCos + atM * raySunCos) / radiusM;

        vec2 density = exp(-altitudeM / vec2(look.rayleighHeightM, look.aerosolHeightM));
        vec3 rayleigh = look.rayleighScattering * density.x, aerosol = look.aerosolScattering * density.y;
        vec3 extinction = max(rayleigh + look.aerosolExtinction * density.y, 1e-20);
        vec3 source = sunTransmittance(altitudeM, sunCos) * (rayleigh * rayleighPhase + aerosol * aerosolPhase)
                    + multipleScattering(altitudeM, sunCos) * (rayleigh + aerosol);
        vec3 depth = extinction * (ends.y - ends.x) * (distanceM >= 0.0 ? look.aerialPerspective : 1.0);
        vec3 taken = mix(depth, 1.0 - exp(-depth), greaterThan(depth, vec3(1e-3)));
        light += through * source / extinction * taken;
        through *= 1.0 - taken;
    }
    // Light is in units where white ground facing the sun is 1.
    return beyond * through + light * PI;
}

#endif
