#version 450
// Fog that fills the ground up to a height.

#include "user/pass.glsl"

layout(local_size_x = 16, local_size_y = 8) in;

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (!isInFrame(pixel) || isSky(pixel)) return;
    vec3 position = positionAt(pixel);
    float lowM = min(heightAt(position), camera.eyeHeightM);
    float highM = max(heightAt(position), camera.eyeHeightM);
    float shareInFog = clamp((params.top - lowM) / max(highM - lowM, 0.01), 0.0, 1.0);
    float seen = exp(-length(position) * shareInFog / params.visibility);
    vec4 light = imageLoad(radiance, pixel);
    imageStore(radiance, pixel, vec4(mix(params.color, light.rgb, seen), light.a));
}
