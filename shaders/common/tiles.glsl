// Heights by place and level, whatever has loaded.
//
// A lookup starts at the level asked for and climbs towards the root. Each resident tile on the way takes its
// weight's share of what is left, and the root takes the rest.
#ifndef COMMON_TILES_GLSL
#define COMMON_TILES_GLSL

#include "common/spot.glsl"

// Marks arithmetic that must give the same bits wherever a vertex is placed. Shading needs no such care, and under
// MoltenVK each `precise` operation is a call that is not optimised.
#ifdef PLACES_VERTICES
#define AGREED precise
#else
#define AGREED
#endif

// `src/plan/page_table.rs` says what the members hold.
struct Page {
    uint xFace;
    uint yLevel;
    uint slots;
    uint weight;
};

const uint PAGES = 1u << PAGE_TABLE_BITS;

layout(binding = PAGE_TABLE_BINDING, std430) readonly buffer PageTable {
    Page pages[PAGES];
    uvec2 rimWeights[PAGES / 2u];
} pageTable;

layout(binding = HEIGHT_TILES_BINDING) uniform sampler2DArray heightTiles;

// Where a spot lies in a tile.
struct TilePoint {
    uint heightSlot; // NO_SLOT if the tile does not show.
    uint colorSlot;
    vec2 cell; // The sample at or before it, counting the apron.
    vec2 share; // From there to the next.
    float weight; // 0 if the tile is not resident.
};

// Exact at both ends, and the same wherever it is compiled.
float lerp(float from, float to, float share) {
    AGREED float result = from + (to - from) * share;
    return result;
}

// `corners` are at (0, 0), (1, 0), (0, 1) and (1, 1). Hardware filtering has only eight bits between texels, which
// would terrace magnified heights.
float bilinear(vec4 corners, vec2 share) {
    return lerp(lerp(corners.x, corners.y, share.x), lerp(corners.z, corners.w, share.x), share.y);
}

// 2^exponent, exactly, which `exp2` does not promise.
float powerOfTwo(int exponent) {
    return intBitsToFloat((127 + exponent) << 23);
}

// An empty page, whose xFace is 0, if the tile does not show.
Page findPage(int face, ivec2 tile, int level) {
    uint xFace = uint(tile.x | ((face + 1) << PAGE_KEY_SHIFT));
    uint yLevel = uint(tile.y | (level << PAGE_KEY_SHIFT));
    uint index = (xFace * uint(PAGE_HASH_X) + yLevel * uint(PAGE_HASH_Y)) >> (32 - PAGE_TABLE_BITS);
    Page page;
    do {
        page = pageTable.pages[index];
        index = (index + 1u) % PAGES;
    } while (page.xFace != 0u && (page.xFace != xFace || page.yLevel != yLevel));
    return page;
}

// How much of its parent a tile hides, at a point given in cells from its corner.
float tileWeight(Page page, vec2 cell, vec2 share) {
    const float HALF_CELLS = float(1 << (TILE_BITS - 1));
    if (page.weight == uint(OPAQUE_WEIGHT)) return 1.0;
    uvec2 rim = pageTable.rimWeights[page.slots & 0xFFFFu];
    uvec2 quadrant = uvec2(greaterThanEqual(cell, vec2(HALF_CELLS)));
    // The nearest corner, the middle of the south or north edge, and that of the west or east one.
    uvec3 onRim = (rim.xyy >> 8u * uvec3(quadrant.x + 2u * quadrant.y, 2u + quadrant.y, quadrant.x)) & 0xFFu;
    AGREED vec2 fromRim = min(cell + share, 2.0 * HALF_CELLS - cell - share) / HALF_CELLS;
    float weight = bilinear(vec4(onRim, page.weight), fromRim);
    // A division need not be exact.
    return weight == 255.0 ? 1.0 : weight / 255.0;
}

TilePoint findTile(Spot spot, int level) {
    // Tiles and cells are 2^these lattice steps wide.
    int tileShift = LATTICE_BITS - level;
    int cellShift = tileShift - TILE_BITS;
    // The far edge of a face belongs to the last tile inside it.
    ivec2 tile = min(spot.lattice, camera.extentLattice - 1) >> tileShift;
    Page page = findPage(spot.face, tile, level);
    if (page.xFace == 0u) return TilePoint(NO_SLOT, NO_SLOT, vec2(0.0), vec2(0.0), 0.0);

    ivec2 inTile = spot.lattice - (tile << tileShift);
    ivec2 inCell = inTile & ((1 << cellShift) - 1);
    vec2 cell = vec2(inTile >> cellShift);
    AGREED vec2 share = (vec2(inCell) + spot.fraction) * powerOfTwo(-cellShift);
    float weight = tileWeight(page, cell, share);
    return TilePoint(page.slots & 0xFFFFu, page.slots >> 16, cell + float(TILE_APRON), share, weight);
}

// Where a point of a tile lies in an array that has a column of tiles in each layer.
// `texels` count from the tile's corner.
vec3 inColumn(uint slot, vec2 texels, float tileSide) {
    texels.y += float(slot % uint(TILES_IN_A_LAYER)) * tileSide;
    return vec3(texels / (tileSide * vec2(1.0, TILES_IN_A_LAYER)), float(slot / uint(TILES_IN_A_LAYER)));
}

// A sampler blends in 256ths of a texel, and each slot's place in its column rounds a point differently. A point
// snapped well inside such a step reads the same from any slot, so a picture does not depend on those before it.
vec2 snappedForSampler(vec2 texels) {
    return (floor(texels * 256.0) + 0.25) / 256.0;
}

// Four samples from `first` on, in the order of `bilinear`, over the anchor's height.
vec4 gatherRises(TilePoint point, vec2 first) {
    vec3 between = inColumn(point.heightSlot, point.cell + first + 1.0, float(TILE_SAMPLES));
    return textureGather(heightTiles, between).wzxy - camera.anchorHeightM;
}

// The height over the anchor's at some cells from a point, in the same tile.
float riseInTile(TilePoint point, vec2 cellsFurther) {
    vec2 cells = point.share + cellsFurther;
    return bilinear(gatherRises(point, floor(cells)), fract(cells));
}

// The height over the anchor's, before exaggeration. `coarsen` blends from `level` into the one above it.
// `ResidentTiles::height_m` does the same on the CPU, and a test holds the two together.
float riseAt(Spot spot, int level, float coarsen) {
    AGREED float sum = 0.0;
    AGREED float weightLeft = 1.0;
    int at = clamp(level, 0, camera.deepestTileLevel);
    // Lavapipe 22 would run the body of a `for` once more, with every lane off.
    // Without the `if`, lavapipe 26 crashes in a fragment shader.
    if (at >= 0) do {
        TilePoint point = findTile(spot, at);
        AGREED float weight = point.weight;
        if (at == level && at > 0) weight *= 1.0 - coarsen;
        if (weight > 0.0) {
            sum += weightLeft * weight * bilinear(gatherRises(point, vec2(0.0)), point.share);
            weightLeft *= 1.0 - weight;
        }
    } while (--at >= 0 && weightLeft > 0.0);
    return sum;
}

// The tile level to shade from, with a fraction: its samples are one to two pixels apart.
float shadingLevel(float distanceM) {
    return max(log2(camera.rootShadingReachM / distanceM), 0.0);
}

// A level fades in over the first half of its distances.
float levelWeight(int level, float shading) {
    return level == 0 ? 1.0 : clamp((shading - float(level)) * 2.0, 0.0, 1.0);
}

// `riseAt` for a level from `shadingLevel`.
float shadedRiseAt(Spot spot, float level) {
    return riseAt(spot, int(level), 1.0 - levelWeight(int(level), level));
}

#endif
