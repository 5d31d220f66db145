#version 450
// For tests only: evaluates the functions that also exist in Rust, one question an invocation.

#include "terrain/vertex.glsl"

layout(local_size_x = 1) in;

struct Question {
    ivec2 lattice;
    int face;
    int level;
    float coarsen;
    float heightM; // These two are the answers.
    float lodDistanceM;
};

layout(binding = QUESTIONS_BINDING, std430) buffer Questions {
    Question questions[];
};

void main() {
    uint index = gl_GlobalInvocationID.x;
    Question question = questions[index];
    Spot spot = Spot(question.face, question.lattice, vec2(0.0));
    questions[index].heightM = camera.anchorHeightM + riseAt(spot, question.level, question.coarsen);
    questions[index].lodDistanceM = lodDistance(spot, question.level);
}
