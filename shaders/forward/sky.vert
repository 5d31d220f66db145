#version 450
// One triangle over the whole frame, at the depth of the sky.

void main() {
    const vec2 CORNERS[3] = {vec2(-1.0, -1.0), vec2(3.0, -1.0), vec2(-1.0, 3.0)};
    gl_Position = vec4(CORNERS[gl_VertexIndex], 0.0, 1.0);
}
