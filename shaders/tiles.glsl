// Heights by place and level, whatever has loaded.
//
// A lookup starts at the level asked for and climbs towards the root. Each resident tile on the way takes its
// weight's share of what is left, and the root takes the rest.

struct Page {
    uint xFace;
    uint yLevel;
    uint slots;
    uint cornerWeights;
};

layout(set = 0, binding = 2, std430) readonly buffer PageTable {
    Page pages[1 << PAGE_TABLE_BITS];
} pageTable;

layout(set = 0, binding = 3) uniform sampler2DArray heightTiles;

// Where a spot lies in a tile.
struct TilePoint {
    uint slots;
    vec2 cell; // The sample at or before it, counting the apron.
    vec2 share; // From there to the next.
    float weight; // 0 if the tile is not resident.
};

// Exact at both ends, and the same wherever it is compiled.
float lerp(float from, float to, float share) {
    precise float result = from + (to - from) * share;
    return result;
}

TilePoint findTile(Spot spot, int level) {
    int tileShift = LATTICE_BITS - level, cellShift = tileShift - TILE_BITS;
    // The far edge of a face belongs to the last tile inside it.
    ivec2 tile = min(spot.lattice, camera.extentLattice - 1) >> tileShift;
    uint xFace = uint(tile.x | (spot.face + 1) << 24), yLevel = uint(tile.y | level << 24);
    uint index = (xFace * 0x9E3779B1u + yLevel * 0x7FEB352Du) >> (32 - PAGE_TABLE_BITS);
    Page page = pageTable.pages[index];
    while (page.xFace != xFace || page.yLevel != yLevel) {
        if (page.xFace == 0u) return TilePoint(0u, vec2(0.0), vec2(0.0), 0.0);
        index = (index + 1u) & ((1u << PAGE_TABLE_BITS) - 1u);
        page = pageTable.pages[index];
    }

    ivec2 within = spot.lattice - (tile << tileShift);
    vec2 cell = vec2(within >> cellShift);
    precise vec2 share = (vec2(within & ((1 << cellShift) - 1)) + spot.fraction) * intBitsToFloat((127 - cellShift) << 23);
    float weight = 1.0;
    if (page.cornerWeights != 0xFFFFFFFFu) {
        vec4 corners = vec4(uvec4(page.cornerWeights) >> uvec4(0, 8, 16, 24) & 0xFFu);
        precise vec2 across = (cell + share) / float(1 << TILE_BITS);
        weight = lerp(lerp(corners.x, corners.y, across.x), lerp(corners.z, corners.w, across.x), across.y);
        weight = weight == 255.0 ? 1.0 : weight / 255.0;
    }
    return TilePoint(page.slots, cell + float(TILE_APRON), share, weight);
}

// Four samples from `first` on, as (0, 0), (1, 0), (0, 1) and (1, 1), over the anchor's height.
vec4 gatherRises(TilePoint point, vec2 first) {
    vec3 at = vec3((point.cell + first + 1.0) / float(TILE_SAMPLES), float(point.slots & 0xFFFFu));
    return textureGather(heightTiles, at).wzxy - camera.anchorHeightM;
}

// Hardware filtering has only eight bits between texels, which would terrace magnified heights.
float bilinear(vec4 corners, vec2 share) {
    return lerp(lerp(corners.x, corners.y, share.x), lerp(corners.z, corners.w, share.x), share.y);
}

// The height over the anchor's, before exaggeration. `coarsen` blends from `level` into the one above it.
float riseAt(Spot spot, int level, float coarsen) {
    precise float sum = 0.0, rest = 1.0;
    for (int at = clamp(level, 0, camera.deepestTileLevel); at >= 0 && rest > 0.0; at--) {
        TilePoint point = findTile(spot, at);
        precise float weight = at == level && at > 0 ? point.weight * (1.0 - coarsen) : point.weight;
        if (weight > 0.0) {
            sum += rest * weight * bilinear(gatherRises(point, vec2(0.0)), point.share);
            rest *= 1.0 - weight;
        }
    }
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
