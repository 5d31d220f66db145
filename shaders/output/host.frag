#version 450
// Copies the picture and its depth into a host's attachments, whatever their formats.

#include "common/frame.glsl"
#include "common/srgb.glsl"

layout(binding = DEPTH_BINDING) uniform sampler2D depthImage;
layout(binding = PICTURE_BINDING) uniform sampler2D pictureImage;

layout(push_constant) uniform HostConstants {
    float nearM;
    // An sRGB attachment encodes what it is given, and one of floats holds linear light.
    uint takesLinear;
} host;

layout(location = 0) out vec4 outColor;

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    outColor = texelFetch(pictureImage, pixel, 0);
    if (host.takesLinear != 0u) outColor.rgb = decodeSrgb(outColor.rgb);
    float depth = texelFetch(depthImage, pixel, 0).r;
    gl_FragDepth = depth > camera.skyDepth ? min(depth / camera.metresByDepth * host.nearM, 1.0) : 0.0;
}
