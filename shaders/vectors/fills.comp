#version 450
// Tints the ground inside polygons, and wipes the ink. `src/vectors/fill.rs` explains the trees.

#include "common/depth.glsl"
#include "vectors/vectors.glsl"

struct FillNode {
    ivec3 wholeM;
    int winding;
    vec3 fractionM;
    uint firstChild;
    uint firstEdge;
    uint edgeCount;
};

layout(binding = FILL_NODES_BINDING, std430) readonly buffer FillNodes {
    FillNode fillNodes[];
};

layout(binding = FILL_EDGES_BINDING, std430) readonly buffer FillEdges {
    uint fillEdges[];
};

layout(binding = PICTURE_BINDING, rgba8) uniform image2D pictureImage;

uint leafUnder(vec3 position, uint firstRoot) {
    uint node = firstRoot;
    vec2 uv;
    if (HAS_EDGES) {
        uv = vec2(locate(position).lattice) / vec2(camera.extentLattice);
    } else {
        vec3 up = directionUnder(upAt(position));
        int root = faceOf(up);
        int axis = root / 2;
        uv = vec2(up[(axis + 1) % 3], up[(axis + 2) % 3]) / abs(up[axis]) * 0.5 + 0.5;
        node += uint(root);
    }
    for (uint child = fillNodes[node].firstChild; child != 0u; child = fillNodes[node].firstChild) {
        uvec2 side = uvec2(greaterThanEqual(uv, vec2(0.5)));
        node = child + side.x + 2u * side.y;
        uv = 2.0 * uv - vec2(side);
    }
    return node;
}

// Of the upright plane through `from` and `to`.
bool isLeftOf(vec3 from, vec3 to, vec3 up, vec3 point) {
    return dot(cross(up, to - from), point - from) > 0.0;
}

bool isInside(vec3 position, uint firstRoot) {
    FillNode leaf = fillNodes[leafUnder(position, firstRoot)];
    // From the same origin as the grounds. Its height does not matter to an upright plane.
    vec3 own = position - camera.anchorPosition + camera.anchorUp * (camera.anchorHeightM * camera.exaggeration);
    vec3 ownUp = upAt(position);
    vec3 reference = groundOf(leaf.wholeM, leaf.fractionM);
    int winding = leaf.winding;
    for (uint index = leaf.firstEdge; index < leaf.firstEdge + leaf.edgeCount; index++) {
        vec3 start = groundOfVertex(fillEdges[index]);
        vec3 end = groundOfVertex(fillEdges[index] + 1u);
        if (isLeftOf(own, reference, ownUp, start) == isLeftOf(own, reference, ownUp, end)) continue;
        vec3 up = upOverGround(start);
        winding += int(isLeftOf(start, end, up, own)) - int(isLeftOf(start, end, up, reference));
    }
    return winding > 0;
}

void main() {
    ivec2 pixel = thisPixel();
    if (!isInFrame(pixel)) return;
    imageStore(inkImage, pixel, uvec4(0u));
    for (uint vector = 0u; vector < vectors.vectorCount; vector++) {
        if (styles[vector].firstFillNode < 0) continue;
        Seen seen = seenAt(pixel);
        if (!seen.isGround || !isInside(seen.position, uint(styles[vector].firstFillNode))) continue;
        imageStore(pictureImage, pixel, paintedOver(imageLoad(pictureImage, pixel), unpackUnorm4x8(styles[vector].fill)));
    }
}
