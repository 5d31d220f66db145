#version 450
// The panel, labels and legends, as egui tessellates them.

#include "common/frame.glsl"

layout(location = 0) in vec2 pixel;
layout(location = 1) in vec2 uv;
layout(location = 2) in vec4 color;
layout(location = 0) out vec2 outUv;
layout(location = 1) out vec4 outColor;

void main() {
    gl_Position = vec4(pixel / camera.sizePx * 2.0 - 1.0, 0.0, 1.0);
    outUv = uv;
    outColor = color;
}
