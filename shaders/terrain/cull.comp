#version 450
// Lists, for each quadrant draw, the triangles that may cover a pixel's centre (Wihlidal, 2016). The hardware's draws then
// leave out the rest, which on distant ground are most.
//
// Along x, the workgroups are a quadrant's blocks. Along y they count the quadrants of one batch.

#include "terrain/block.glsl"
#include "terrain/listed_patch.glsl"

layout(local_size_x = RASTER_INVOCATIONS) in;

struct DrawnQuadrant {
    TerrainPatchPushConstants constants;
    int quadrant; // Which of its patch's four.
    uint draw; // Where the first quadrant of its draw lies in this list. That one's command and indices serve them all.
};

// VkDrawIndexedIndirectCommand.
struct DrawCommand {
    uint indexCount;
    uint instanceCount;
    uint firstIndex;
    int vertexOffset;
    uint firstInstance;
};

layout(binding = PATCHES_BINDING, std430) readonly buffer DrawnQuadrants {
    DrawnQuadrant quadrants[];
};

// They start at zero.
layout(binding = DRAW_COMMANDS_BINDING, std430) buffer DrawCommands {
    DrawCommand drawCommands[];
};

// Each quadrant of the batch has room for all its triangles. An index has 16 bits.
layout(binding = VISIBLE_INDICES_BINDING, std430) writeonly buffer VisibleIndices {
    uint indexPairs[];
};

layout(push_constant) uniform CulledBatch {
    uint firstQuadrant;
};

// How far a vertex may lie from where the rasteriser has it. That snaps to 1/256 of a pixel, and the rest is for rounding.
const float MARGIN_PX = 1.0 / 128.0;
// A triangle whose box holds more pixel centres is kept without a look at each.
const int MOST_TESTED_PX = 64;
// The step through a square's triangles. It is odd, so it visits each once. It was fitted for speed on an H200.
const int SHUFFLE_STRIDE = 13;
const int WORD_BITS = 32;

// x and y are in pixels from the centre of the top left one. z is negative before the near plane.
shared vec3 onScreen[BLOCK_VERTICES];
shared uint gridIndices[BLOCK_VERTICES];
shared uint visibleBits[RASTER_INVOCATIONS / WORD_BITS];
shared uint visibleIndices[3 * RASTER_INVOCATIONS];
shared uint firstPair;

void placeBlockVertex(Patch node, Block block, int number) {
    GridVertex vertex = vertexOfBlock(block, number);
    precise vec4 clip = clipPosition(placeVertex(node, vertex.onGrid, vertex.role).position, vertex.role);
    vec2 pixel = (clip.xy / clip.w + 1.0) * 0.5 * camera.sizePx - 0.5;
    onScreen[number] = vec3(pixel, clip.w - clip.z);
    gridIndices[number] = uint(vertex.onGrid.x | vertex.onGrid.y << GRID_INDEX_BITS | vertex.role << 2 * GRID_INDEX_BITS);
}

// Twice the area between two vectors, which is positive where they turn anticlockwise on the screen.
float anticlockwiseArea(vec2 u, vec2 v) {
    return u.y * v.x - u.x * v.y;
}

float taxicab(vec2 vector) {
    return abs(vector.x) + abs(vector.y);
}

// The corners are measured from a pixel's centre, and each may be `marginPx` out along either axis.
bool mayCoverCentre(vec2 a, vec2 b, vec2 c, float marginPx) {
    vec3 areas = vec3(anticlockwiseArea(b, c), anticlockwiseArea(c, a), anticlockwiseArea(a, b));
    vec3 reachPx = vec3(taxicab(a), taxicab(b), taxicab(c)) + marginPx;
    vec3 slack = marginPx * (reachPx.yzx + reachPx.zxy);
    bool byFront = all(greaterThanEqual(areas, -slack));
    bool byBack = all(lessThanEqual(areas, slack));
    return byFront || (byBack && !CULLS_BACK_FACES);
}

bool mayCoverAnyCentre(Patch node, vec3 a, vec3 b, vec3 c) {
    bvec3 isBeforeNearPlane = lessThan(vec3(a.z, b.z, c.z), vec3(0.0));
    if (any(isBeforeNearPlane)) return !all(isBeforeNearPlane);

    vec2 least = min(a.xy, min(b.xy, c.xy));
    vec2 most = max(a.xy, max(b.xy, c.xy));
    // The morph moves in whole lattice steps, and the vertex shader may round it to the next.
    float marginPx = MARGIN_PX + taxicab(most - least) / float(node.cell);
    vec2 low = max(ceil(least - marginPx), 0.0);
    vec2 high = min(floor(most + marginPx), camera.sizePx - 1.0);
    if (any(greaterThan(low, high))) return false;

    vec2 boxPx = high - low + 1.0;
    if (boxPx.x * boxPx.y > float(MOST_TESTED_PX)) return true;
    // One loop rather than two, so that invocations whose boxes differ in shape stay in step.
    for (vec2 centre = low; centre.y <= high.y;) {
        if (mayCoverCentre(a.xy - centre, b.xy - centre, c.xy - centre, marginPx)) return true;
        centre.x += 1.0;
        if (centre.x > high.x) centre = vec2(low.x, centre.y + 1.0);
    }
    return false;
}

// Square after square, so that triangles which share vertices stay together. Within one they are shuffled, since neighbours
// that follow each other contend for the same pixels.
int shuffled(int number) {
    const int SQUARE_TRIANGLES = 2 * SQUARE_CELLS * SQUARE_CELLS;
    return number - number % SQUARE_TRIANGLES + number * SHUFFLE_STRIDE % SQUARE_TRIANGLES;
}

ivec2 cellOfTriangle(int triangle) {
    const int SQUARES_ACROSS = BLOCK_CELLS / SQUARE_CELLS;
    int square = triangle / 2 / (SQUARE_CELLS * SQUARE_CELLS);
    int inSquare = triangle / 2 % (SQUARE_CELLS * SQUARE_CELLS);
    ivec2 corner = ivec2(square % SQUARES_ACROSS, square / SQUARES_ACROSS) * SQUARE_CELLS;
    return corner + ivec2(inSquare % SQUARE_CELLS, inSquare / SQUARE_CELLS);
}

// How many of the block's triangles before this one may be visible.
int visibleBefore(int number) {
    int count = 0;
    for (int word = 0; word < visibleBits.length(); word++) {
        count += bitCount(bitfieldExtract(visibleBits[word], 0, clamp(number - word * WORD_BITS, 0, WORD_BITS)));
    }
    return count;
}

// Adds so many indices to a draw, and returns where the first of them goes.
uint reserveIndices(uint draw, int count) {
    int side = camera.grid / 2;
    int cellsPerQuadrant = side * side + (HAS_SKIRTS ? 4 * side : 0);
    uint firstIndex = (draw - firstQuadrant) * uint(6 * cellsPerQuadrant);
    uint before = atomicAdd(drawCommands[draw].indexCount, uint(count));
    if (before == 0u) {
        drawCommands[draw].instanceCount = 1u;
        drawCommands[draw].firstIndex = firstIndex;
    }
    return firstIndex + before;
}

void main() {
    DrawnQuadrant drawn = quadrants[firstQuadrant + gl_WorkGroupID.y];
    Block block = blockOfPatch(int(gl_WorkGroupID.x));
    block.quadrant = drawn.quadrant;
    Patch node = unpackPatch(drawn.constants.worldPosSize, drawn.constants.lodMorphData, drawn.constants.terrainParams);
    int number = int(gl_LocalInvocationIndex);
    if (number < BLOCK_VERTICES) placeBlockVertex(node, block, number);
    if (number < visibleBits.length()) visibleBits[number] = 0u;
    barrier();

    int triangle = shuffled(number);
    ivec2 cell = cellOfTriangle(triangle);
    ivec3 of = triangleOfCell(cell, triangle % 2 == 0);
    bool isVisible = hasCell(block, cell) && mayCoverAnyCentre(node, onScreen[of.x], onScreen[of.y], onScreen[of.z]);
    if (isVisible) atomicOr(visibleBits[number / WORD_BITS], 1u << number % WORD_BITS);
    barrier();

    int visibleCount = visibleBefore(RASTER_INVOCATIONS);
    int pairCount = 3 * ((visibleCount + 1) / 2);
    if (isVisible) {
        int first = 3 * visibleBefore(number);
        for (int corner = 0; corner < 3; corner++) visibleIndices[first + corner] = gridIndices[of[corner]];
    }
    if (number == 0 && visibleCount > 0) firstPair = reserveIndices(drawn.draw, 2 * pairCount) / 2u;
    barrier();

    // Indices are written in pairs, so an odd count of triangles gains one more, whose corners are all the last vertex.
    int last = 3 * visibleCount - 1;
    for (int pair = number; pair < pairCount; pair += RASTER_INVOCATIONS) {
        indexPairs[firstPair + pair] = visibleIndices[min(2 * pair, last)] | visibleIndices[min(2 * pair + 1, last)] << 16;
    }
}
