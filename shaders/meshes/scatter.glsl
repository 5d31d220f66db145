// What stands at one place of a plot. It follows from the plot and from the tiles of one level, and never from the camera
// or from what else has loaded. Things grow from nothing, as their tile fades in and as the camera nears.
#ifndef MESHES_SCATTER_GLSL
#define MESHES_SCATTER_GLSL

#include "meshes/jobs.glsl"
#include "shade/textures.glsl"
#include "shade/tile_blend.glsl"

// Things have their full size from this share of their reach inwards.
const float WHOLE_WITHIN = 0.7;

// A place holds something if its random threshold lies under its chance. Within this share of the chance the thing
// shrinks, so that rounding cannot make it flicker.
const float THRESHOLD_FADE = 0.002;

// A range of heights fades over this many metres, and one of slopes over this many degrees.
const float HEIGHT_FADE_M = 0.25;
const float SCATTER_SLOPE_FADE_DEGREES = 1.0;

// Rocks lie in fields of these sizes, and roll off slopes that are steeper than this.
const ivec2 ROCK_FIELD_BITS = ivec2(4, 7);
const vec2 STEEPEST_UNDER_ROCKS = vec2(0.6, 0.9);

struct Plot {
    ivec2 corner;  // On the lattice.
    int face;
    uint rule;
    uint firstInstance;
    uint placesASquare;  // The thresholds of the rest lie over any chance.
};

const Instance NOTHING = Instance(vec3(0.0), 0u, vec3(0.0), 0u, vec3(0.0), 0.0, vec3(0.0));

// From 0 up to 1. Each call gives another.
float roll(inout uint dice) {
    dice = scramble(dice + 0x9E3779B1u);
    dice ^= dice >> 16;
    return float(dice >> 8) * exp2(-24.0);
}

// The ground as the tiles of one level have it.
Surface groundOfLevel(Spot spot, int tileLevel) {
    Surface ground;
    ground.spot = spot;
    ground.level = float(tileLevel) + 0.5;
    // The light is not used, so any way up will do.
    TileBlend blend = blendTiles(spot, ground.level, vec3(0.0));
    ground.inventedCover = blend.inventedCover;
    Relief relief = blend.relief;
    ground.riseM = relief.riseM;
    ground.position = positionOf(groundOffset(spot.face, spot.lattice), relief.riseM);
    ground.up = upAt(ground.position);
    ground.gradients = latticeGradients(spot, ground.up);
    ground.slope = ground.gradients * relief.gradient;
    ground.hollow = 0.0;
    ground.perPixel = mat2x3(0.0);
    return ground;
}

// Rocks of a width cover this much of the ground for each metre of width. See `src/meshes/rocks.rs`.
float rockCoverPerM(float wholeCover, float widthM) {
    float steepness = 1.79 + 0.152 / wholeCover;
    return wholeCover * steepness * exp(-steepness * widthM);
}

float rockShare(ScatterRule rule, Surface ground, float widthM) {
    float smallFields = 0.6 * noiseAt(ground.position, ROCK_FIELD_BITS.x).value;
    float largeFields = 0.6 * noiseAt(ground.position, ROCK_FIELD_BITS.y).value;
    float field = smallFields + largeFields;
    float slope = length(ground.slope);
    // Slopes shed their soil.
    float cover = mix(rule.rockCover.x, rule.rockCover.y, smoothstep(-0.25, 0.5, field + 0.6 * min(slope, 0.4)));
    float sand = HAS_DETAIL && !IS_LUNAR ? smoothstep(0.6, 1.0, -ground.inventedCover) : 0.0;
    float holds = 1.0 - smoothstep(STEEPEST_UNDER_ROCKS.x, STEEPEST_UNDER_ROCKS.y, slope);
    return rockCoverPerM(cover, widthM) / rockCoverPerM(rule.rockCover.y, rule.scales.x) * (1.0 - 0.95 * sand) * holds;
}

float scatteredShare(ScatterRule rule, Surface ground) {
    // The fade lies inside the range, so that nothing stands in the water.
    float share = within(rule.heightsM + vec2(HEIGHT_FADE_M, 0.0), HEIGHT_FADE_M, heightOf(ground));
    share *= within(rule.slopesDegrees, SCATTER_SLOPE_FADE_DEGREES, degrees(atan(length(ground.slope))));
    return share > 0.0 && rule.maskLayer >= 0 ? share * maskAt(rule.maskLayer, ground) : share;
}

// Columns for a mesh's x, y and z.
mat3 turnedOn(Surface ground, vec3 up, float angle) {
    vec3 along = normalize(ground.gradients[1] - up * dot(ground.gradients[1], up));
    vec3 front = along * cos(angle) + cross(up, along) * sin(angle);
    return mat3(cross(up, front), up, front);
}

Instance instanceAt(Plot plot, uint place) {
    ScatterRule rule = meshFrame.rules[plot.rule];
    bool isRock = rule.rockCover.y > 0.0;
    // Rocks are seeded by their size, since the scene's scatters would shift their rule's index.
    uint seed = isRock ? floatBitsToUint(rule.scales.x) : plot.rule;
    uint dice = scramble(uint(plot.corner.x) ^ scramble(uint(plot.corner.y) ^ scramble(seed + 0x10000u * uint(plot.face))));
    dice = scramble(dice ^ (dice >> 16)) + place * 0x85EBCA6Bu;
    float plotSteps = powerOfTwo(rule.plotBits);
    uint square = place / uint(SQUARE_PLACES);
    vec2 squareCorner = vec2(square % uint(PLOT_SQUARES_ACROSS), square / uint(PLOT_SQUARES_ACROSS));
    vec2 inSquares = squareCorner + vec2(roll(dice), roll(dice));
    Spot spot = Spot(plot.face, plot.corner + ivec2(inSquares * plotSteps / float(PLOT_SQUARES_ACROSS)), vec2(0.0));
    if (any(greaterThan(spot.lattice, camera.extentLattice))) return NOTHING;
    // Distances at height 0 are about those on the ground.
    vec3 offset = groundOffset(spot.face, spot.lattice);
    if (length(offset) > 1.1 * rule.reachM) return NOTHING;

    // Thresholds rise through a square's places, so neighbouring invocations give up together, before any lookup.
    float threshold = (float(place % uint(SQUARE_PLACES)) + roll(dice)) / float(SQUARE_PLACES);
    mat2x3 gradients = latticeGradients(spot, upAt(positionOf(offset, 0.0)));
    float plotM2 = plotSteps * plotSteps / length(cross(gradients[0], gradients[1]));
    float chance = rule.countPerM2 * plotM2 / float(PLOT_PLACES);
    if (threshold >= chance) return NOTHING;

    float arrived = findTile(spot, rule.tileLevel).weight;
    // Where a level ends with an overlay, the data round it is as fine as it gets.
    if (!isRock && rule.tileLevel > look.baseLevel && !HAS_DETAIL) arrived = findTile(spot, look.baseLevel).weight;
    if (arrived == 0.0) return NOTHING;
    Surface ground = groundOfLevel(spot, rule.tileLevel);
    float distanceM = length(ground.position);
    float grown = arrived * (1.0 - smoothstep(WHOLE_WITHIN * rule.reachM, rule.reachM, distanceM));
    if (grown == 0.0) return NOTHING;

    // Small rocks are commoner, by the square of their width.
    float sizeShare = roll(dice);
    float scale = isRock ? 1.0 / mix(1.0 / rule.scales.x, 1.0 / rule.scales.y, sizeShare)
                         : mix(rule.scales.x, rule.scales.y, sizeShare);
    chance *= isRock ? rockShare(rule, ground, scale) : scatteredShare(rule, ground);
    if (threshold >= chance) return NOTHING;
    scale *= grown * min((1.0 - threshold / chance) / THRESHOLD_FADE, 1.0);

    uint shape = rule.firstShape + uint(roll(dice) * float(rule.shapeCount));
    mat3 axes = turnedOn(ground, rule.aligns ? normalOf(ground, 1.0) : ground.up, 2.0 * PI * roll(dice)) * scale;
    float tone = roll(dice);
    if (!isRock) {
        // Its tile may be much coarser than the ground that is drawn under it.
        float riseM = shadedRiseAt(spot, max(shadingLevel(distanceM), ground.level));
        vec3 origin = ground.position + ground.up * (riseM - ground.riseM) * camera.exaggeration;
        return Instance(axes[0], shape, axes[1], uint(LABEL_SCATTERED), axes[2], mix(0.8, 1.2, tone), origin);
    }

    // A rock keeps the height of its own tile. Finer ones change the ground by less than it is buried.
    float stretch = mix(1.0, 1.3, roll(dice));
    float height = mix(0.45, 0.95, roll(dice));
    vec3 origin = ground.position + axes[1] * height * mix(-0.2, 0.18, roll(dice));
    vec3 leaning = axes[1] * height + axes[0] * mix(-0.25, 0.25, roll(dice));
    return Instance(axes[0] * stretch, shape, leaning, uint(LABEL_ROCK), axes[2] / stretch, mix(0.7, 1.3, tone), origin);
}

#endif
