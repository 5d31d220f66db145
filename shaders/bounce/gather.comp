#version 450
// The light that falls on the ground from other sunlit ground, for one pixel in each square of the frame.
//
// In each of a few *slices* of the compass, it finds the horizon. The form factor of the ground under that has a closed
// form. One ray, chosen in proportion to it, is followed to the ground, whose light stands for the whole slice.

#include "bounce/pattern.glsl"
#include "common/depth.glsl"
#include "shade/lighting.glsl"

layout(binding = BOUNCE_BINDING, rgba16f) uniform writeonly image2D bounceImage;

const int SLICES = IS_PHYSICAL ? 16 : 4;
const int MOST_STEPS = 56;
const float STEP_GROWTH = 1.35;
// Crests, elevations and hits are each closed in on by halving.
const int HALVINGS = 5;
// In cells of the shading. Nearer ground is the pixel's own.
const float FIRST_CELLS = 3.0;
// A step reads the level whose cells are this share of its distance.
const float CELL_SHARE = 1.0 / 128.0;
// Past this share of a globe's radius, all ground lies under the horizon.
const float FARTHEST_RADII = 0.15;

// A picture cannot show less than this.
const float LEAST_FORM_FACTOR = IS_PHYSICAL ? 1e-5 : 1e-3;

struct Slice {
    vec3 start;
    vec3 way;
    float firstM;
    float finestLevel;
};

struct Horizon {
    float tangent;
    float atM;
};

// The integral of a slice's form factor up to an elevation. `lean` is the normal's part along the slice, and upward.
float formFactorUpTo(float tangent, vec2 lean) {
    float cos2 = 1.0 / (1.0 + tangent * tangent);
    return lean.x * (atan(tangent) + tangent * cos2) + lean.y * (1.0 - cos2);
}

float groundOverM(vec3 point, float level) {
    return shadedRiseAt(locate(point), level) * camera.exaggeration - riseOf(point);
}

bool isOffMap(vec3 point) {
    ivec2 lattice = locate(point).lattice;
    return HAS_EDGES && (any(equal(lattice, ivec2(0))) || any(equal(lattice, camera.extentLattice)));
}

// Of the ground's elevation.
float tangentAt(Slice slice, float alongM) {
    float level = clamp(log2(cellM(0.0) / (alongM * CELL_SHARE)), 0.0, slice.finestLevel);
    return groundOverM(slice.start + slice.way * alongM, level) / alongM;
}

// It is no lower than `lowest`. `headroomM` is up to the highest ground.
Horizon horizonOf(Slice slice, float lowest, float headroomM) {
    Horizon horizon = Horizon(lowest, 0.0);
    float farthestM = SHAPE == PLANE ? 2.0 * camera.rootSizeM : FARTHEST_RADII * camera.radiusM;
    float alongM = slice.firstM;
    for (int count = 0; count < MOST_STEPS && alongM < farthestM; count++, alongM *= STEP_GROWTH) {
        if (headroomM < horizon.tangent * alongM) break;
        float tangent = tangentAt(slice, alongM);
        if (tangent > horizon.tangent) horizon = Horizon(tangent, alongM);
        if (isOffMap(slice.start + slice.way * alongM)) break;
    }
    // A low sun lights little but the crest, which lies between two steps.
    float growth = STEP_GROWTH;
    for (int count = 0; count < HALVINGS && horizon.atM > 0.0; count++) {
        growth = sqrt(growth);
        vec2 besideM = horizon.atM * vec2(1.0 / growth, growth);
        for (int side = 0; side < 2; side++) {
            float tangent = tangentAt(slice, besideM[side]);
            if (tangent > horizon.tangent) horizon = Horizon(tangent, besideM[side]);
        }
    }
    return horizon;
}

// The tangent between two others at which the integral has a value.
float tangentOf(float formFactor, vec2 tangents, vec2 lean) {
    for (int count = 0; count < 2 * HALVINGS; count++) {
        float middle = 0.5 * (tangents.x + tangents.y);
        tangents = formFactorUpTo(middle, lean) < formFactor ? vec2(middle, tangents.y) : vec2(tangents.x, middle);
    }
    return tangents.x;
}

// Where a ray under the horizon first meets the ground.
float hitAtM(Slice slice, float tangent, Horizon horizon) {
    float alongM = slice.firstM;
    while (alongM < horizon.atM && tangentAt(slice, alongM) < tangent) alongM *= STEP_GROWTH;
    vec2 betweenM = vec2(alongM / STEP_GROWTH, min(alongM, horizon.atM));
    for (int count = 0; count < HALVINGS; count++) {
        float middleM = 0.5 * (betweenM.x + betweenM.y);
        betweenM = tangentAt(slice, middleM) < tangent ? vec2(middleM, betweenM.y) : vec2(betweenM.x, middleM);
    }
    return 0.5 * (betweenM.x + betweenM.y);
}

// The sunlight that the ground under a point sends to `start`.
vec3 lightUnder(vec3 point, vec3 start) {
    vec3 position = point + upAt(point) * groundOverM(point, shadingLevel(length(point)));
    Surface there = surfaceAt(position);
    vec3 normal = normalOf(there, 1.0);
    float sunCos = dot(normal, look.toSun);
    float sunSeen = sunCos > 0.0 ? sunPastTerrain(position, true) : 0.0;
    if (sunSeen == 0.0) return vec3(0.0);
    vec3 albedo = withCustomMaterial(materialOf(there).albedo, there);
    return albedo * (sunSeen * sunCos * gainOverLambert(normal, normalize(start - position)));
}

// As if the whole compass were like this slice. `dice` are from 0 to 1: one moves the steps, and one chooses the ray.
vec3 lightFromSlice(Surface here, vec3 way, vec2 dice) {
    vec3 start = here.position + here.up * (here.riseM * camera.exaggeration - riseOf(here.position));
    float firstM = FIRST_CELLS * cellM(min(here.level, float(camera.deepestTileLevel))) * pow(STEP_GROWTH, dice.x);
    Slice slice = Slice(start, way, firstM, here.level);
    vec3 normal = normalOf(here, 1.0);
    vec2 lean = vec2(dot(normal, way), dot(normal, here.up));
    float ofOwnPlane = -lean.x / lean.y;
    Horizon horizon = horizonOf(slice, ofOwnPlane, look.highestM - heightOf(here) * camera.exaggeration);

    float below = formFactorUpTo(ofOwnPlane, lean);
    float formFactor = formFactorUpTo(horizon.tangent, lean) - below;
    if (formFactor < LEAST_FORM_FACTOR) return vec3(0.0);
    float tangent = tangentOf(below + dice.y * formFactor, vec2(ofOwnPlane, horizon.tangent), lean);
    return formFactor * lightUnder(start + way * hitAtM(slice, tangent, horizon), start);
}

void main() {
    ivec2 texel = thisPixel();
    if (!isInFrame(texel * BOUNCE_TEXEL_PX)) return;
    Seen seen = seenAt(min(texel * BOUNCE_TEXEL_PX + BOUNCE_TEXEL_PX / 2, ivec2(camera.sizePx) - 1));
    if (!seen.isGround) {
        imageStore(bounceImage, texel, vec4(0.0, 0.0, 0.0, SKY_ALPHA));
        return;
    }
    Surface here = surfaceAt(seen.position);
    mat3 frame = localFrame(here.up);
    ivec2 inPattern = texel % PATTERN_SIDE;
    vec3 light = vec3(0.0);
    for (int index = 0; index < SLICES; index++) {
        // The pattern's slices together make a lattice of bearings and dice.
        float number = float((index * PATTERN_SIDE + inPattern.y) * PATTERN_SIDE + inPattern.x);
        float bearing = 2.0 * PI * number / float(SLICES * PATTERN_SIDE * PATTERN_SIDE);
        vec3 way = frame * vec3(cos(bearing), sin(bearing), 0.0);
        light += lightFromSlice(here, way, fract(number * vec2(0.7548777, 0.618034)));
    }
    imageStore(bounceImage, texel, vec4(light / float(SLICES), log2(length(seen.position))));
}

#include "shade/hook_section.glsl"
