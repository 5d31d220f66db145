#version 450

layout(binding = FONT_ATLAS_BINDING) uniform sampler2D fontAtlas;

layout(location = 0) in vec2 uv;
layout(location = 1) in vec4 color;
layout(location = 0) out vec4 outColor;

void main() {
    // egui blends premultiplied sRGB values as they are.
    outColor = color * texture(fontAtlas, uv);
}
