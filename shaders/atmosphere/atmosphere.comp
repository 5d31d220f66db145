#version 450
// Veils each pixel with the air in front of it, from the tables of `tables.comp`.

#include "atmosphere/rays.glsl"
#include "common/depth.glsl"

layout(binding = SKY_VIEW_BINDING) uniform sampler2DArray skyView;
layout(binding = AERIAL_PERSPECTIVE_BINDING) uniform sampler2DArray aerialPerspective;
layout(binding = RADIANCE_BINDING, rgba16f) uniform image2D radianceImage;

Veil readVeil(sampler2DArray table, vec2 coordinates, float index) {
    vec3 added = textureLod(table, vec3(coordinates, 2.0 * index), 0.0).rgb;
    vec3 taken = textureLod(table, vec3(coordinates, 2.0 * index + 1.0), 0.0).rgb;
    return Veil(added, taken);
}

Veil veilOverGround(AirRay ray, vec3 position) {
    float distanceM = length(onSphere(position));
    float downward = -dot(onSphere(position), look.eyeUp) / distanceM;
    float steps = stepsTo(crossingOf(downward, ray.meetsFloor), distanceM);
    float index = min(floor(steps), float(AIR_VIEW_STEPS - 1));
    Veil before = index > 0.0 ? readVeil(aerialPerspective, coordinatesOf(ray), index - 1.0) : CLEAR;
    Veil after = readVeil(aerialPerspective, coordinatesOf(ray), index);
    return Veil(mix(before.added, after.added, steps - index), mix(before.taken, after.taken, steps - index));
}

void main() {
    ivec2 pixel = thisPixel();
    if (!isInFrame(pixel)) return;
    Seen seen = seenAt(pixel);
    AirRay ray = rayAlong(seen.position);
    bool missesAir = ray.fromNadir > look.airRimAngle;
    if (missesAir) return;
    Veil veil = seen.isGround ? veilOverGround(ray, seen.position) : readVeil(skyView, coordinatesOf(ray), 0.0);
    vec4 behind = imageLoad(radianceImage, pixel);
    imageStore(radianceImage, pixel, vec4(behind.rgb * (1.0 - veil.taken) + veil.added, behind.a));
}
