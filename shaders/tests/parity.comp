#version 450
// For tests only: evaluates the functions that also exist in Rust, one question an invocation.

#include "terrain/vertex.glsl"

layout(local_size_x = 1) in;

struct Question {
    ivec2 lattice;
    int face;
    int level;
    float coarsen;
    float heightM; // This and the rest are the answers.
    float lodDistanceM;
    float strayM; // How far from `position` the spot and the rise that are found under it lead.
    vec3 position; // 100 m over the anchor.
    float stepsPerM; // Of u, along the way that u grows.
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

    vec3 position = positionOf(groundOffset(spot.face, spot.lattice), 100.0);
    Spot found = locate(position);
    questions[index].position = position;
    questions[index].strayM = distance(positionOf(groundOffset(found.face, found.lattice), riseOf(position)), position);
    questions[index].stepsPerM = length(latticeGradients(spot, upAt(position))[0]);
}
