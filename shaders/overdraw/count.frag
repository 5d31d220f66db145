#version 450
// Adds one to an 8-bit count. With no alpha, premultiplied blending is a plain sum.

layout(location = 0) out vec4 outCount;

void main() {
    outCount = vec4(1.0 / 255.0, 0.0, 0.0, 0.0);
}
