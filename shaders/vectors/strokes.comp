#version 450
// Lays lines and points on the ground, and inks them at a fixed width in pixels.
//
// Each invocation first takes one segment, and works out how many pieces of a few pixels it needs. The workgroup then
// shares all those pieces, so that a segment that passes the eye is not left to one invocation.

#include "common/tiles.glsl"
#include "vectors/stamp.glsl"

layout(local_size_x = STROKE_INVOCATIONS) in;

const float PIECE_PX = 4.0;
const float MOST_PIECES = 4096.0;
// Past the frame, for half of the widest line or dot.
const float MARGIN_PX = 34.0;

// Its pieces look equally long: at share t of it, they are spaced evenly in asinh((t - nearest) / reach).
struct Segment {
    vec3 from; // Both are grounds.
    vec3 to;
    vec2 shares; // Between which it may be in view.
    float nearest; // The share that is nearest the eye.
    float reach; // The distance from the eye to there, in the segment's lengths.
    uint vector;
    bool isDot;
};

shared Segment segments[STROKE_INVOCATIONS];
shared uint pieceCounts[STROKE_INVOCATIONS];

// On the finest tiles that show there.
vec3 positionAt(Segment segment, float share) {
    vec3 ground = mix(segment.from, segment.to, share);
    if (SHAPE != PLANE) {
        // A chord runs under its arc.
        vec3 chord = segment.to - segment.from;
        ground += upOverGround(ground) * (share * (1.0 - share) * dot(chord, chord) / (2.0 * camera.radiusM));
    }
    int level = int(min(shadingLevel(length(ground)), float(camera.deepestTileLevel))) + 2;
    return positionOf(ground, riseAt(locate(positionOf(ground, 0.0)), level, 0.0));
}

// Narrows its shares to where it could be in the frame at any height that the ground has.
vec2 sharesInView(Segment segment) {
    vec2 rises = vectors.heightRangeM - camera.anchorHeightM;
    mat2x3 from = mat2x3(positionOf(segment.from, rises.x), positionOf(segment.from, rises.y));
    mat2x3 to = mat2x3(positionOf(segment.to, rises.x), positionOf(segment.to, rises.y));
    float slackM = 1e-3 * distance(segment.from, segment.to);
    mat4 rows = transpose(camera.positionToClip);
    vec2 shares = vec2(0.0, 1.0);
    for (int side = 0; side < 4; side++) {
        int axis = side / 2;
        float widening = 1.0 + 2.0 * MARGIN_PX / camera.sizePx[axis];
        vec3 inward = normalize(rows[3].xyz * widening + rows[axis].xyz * (side % 2 == 0 ? 1.0 : -1.0));
        float fromM = max(dot(inward, from[0]), dot(inward, from[1])) + slackM;
        float toM = max(dot(inward, to[0]), dot(inward, to[1])) + slackM;
        if (fromM < 0.0 && toM < 0.0) return vec2(1.0, 0.0);
        if (fromM < 0.0) shares.x = max(shares.x, fromM / (fromM - toM));
        if (toM < 0.0) shares.y = min(shares.y, fromM / (fromM - toM));
    }
    return shares;
}

vec2 anglesOf(Segment segment) {
    vec2 slopes = (segment.shares - segment.nearest) / segment.reach;
    return sign(slopes) * asinh(abs(slopes));
}

// Fills in the segment that starts at a vertex, and returns the number of its pieces.
uint prepare(uint vertex, out Segment segment) {
    if (vertex >= vectors.vertexCount || vertices[vertex].role == VERTEX_ENDS) return 0u;
    segment.vector = vertices[vertex].vector;
    segment.isDot = vertices[vertex].role == VERTEX_DOT;
    segment.from = groundOfVertex(vertex);
    segment.to = segment.isDot ? segment.from : groundOfVertex(vertex + 1u);
    segment.shares = sharesInView(segment);
    if (segment.shares.x >= segment.shares.y) return 0u;
    vec3 chord = segment.to - segment.from;
    if (dot(chord, chord) < 1e-16) return 1u;

    segment.nearest = clamp(-dot(segment.from, chord) / dot(chord, chord), segment.shares.x, segment.shares.y);
    segment.reach = max(length(positionAt(segment, segment.nearest)) / length(chord), 1e-6);
    vec2 angles = anglesOf(segment);
    return uint(clamp(ceil((angles.y - angles.x) / (PIECE_PX * camera.pixelAngle)), 1.0, MOST_PIECES));
}

// The share at which a piece starts.
float shareOf(Segment segment, uint piece, uint pieceCount) {
    if (piece == 0u) return segment.shares.x;
    if (piece == pieceCount) return segment.shares.y;
    vec2 angles = anglesOf(segment);
    float share = segment.nearest + segment.reach * sinh(mix(angles.x, angles.y, float(piece) / float(pieceCount)));
    return clamp(share, segment.shares.x, segment.shares.y);
}

void main() {
    uint own = gl_LocalInvocationIndex;
    // Neighbours are alike in their number of pieces, so they go to different workgroups.
    Segment prepared;
    pieceCounts[own] = prepare(own * gl_NumWorkGroups.x + gl_WorkGroupID.x, prepared);
    segments[own] = prepared;
    barrier();

    // Invocation n takes pieces n, n + 64 and so on, counted through all the segments.
    uint index = 0u;
    for (uint piece = own; ; piece += uint(STROKE_INVOCATIONS)) {
        while (index < uint(STROKE_INVOCATIONS) && piece >= pieceCounts[index]) {
            piece -= pieceCounts[index];
            index++;
        }
        if (index == uint(STROKE_INVOCATIONS)) break;
        Segment segment = segments[index];
        vec3 from = positionAt(segment, shareOf(segment, piece, pieceCounts[index]));
        if (segment.isDot) {
            drawDot(from, segment.vector);
        } else {
            drawPiece(from, positionAt(segment, shareOf(segment, piece + 1u, pieceCounts[index])), segment.vector);
        }
    }
}
