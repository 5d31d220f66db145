#version 450
// The light that falls on the ground from other sunlit ground, for one pixel in each square of the frame.
//
// It walks outwards in a few *slices* of the compass. Each step that raises the horizon shows a new strip of ground, whose
// form factor has a closed form. One strip, chosen in proportion to that, is lit and stands for the whole slice.

#include "bounce/pattern.glsl"
#include "common/depth.glsl"
#include "shade/lighting.glsl"

layout(binding = BOUNCE_BINDING, rgba16f) uniform writeonly image2D bounceImage;

const int SLICES = 8;
const int MOST_STEPS = 64;
const float STEP_GROWTH = 1.25;
// In cells of the shading. Nearer ground is the pixel's own.
const float FIRST_CELLS = 3.0;
// A step reads the level whose cells are this share of its distance.
const float CELL_SHARE = 1.0 / 24.0;
// Past this share of a globe's radius, all ground lies under the horizon.
const float FARTHEST_RADII = 0.15;

struct Slice {
    float formFactor; // If it were the whole compass.
    float chosenAtM;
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

float levelToRead(Surface here, float alongM) {
    return clamp(log2(cellM(0.0) / (alongM * CELL_SHARE)), 0.0, here.level);
}

// `dice` are from 0 to 1. One moves the steps, and the other chooses the strip.
Slice walk(Surface here, vec3 start, vec3 way, vec2 dice) {
    vec3 normal = normalOf(here, 1.0);
    vec2 lean = vec2(dot(normal, way), dot(normal, here.up));
    float horizon = -lean.x / lean.y;
    float atTangentPlane = formFactorUpTo(horizon, lean);
    float headroomM = look.highestM - heightOf(here) * camera.exaggeration;
    float farthestM = SHAPE == PLANE ? 2.0 * camera.rootSizeM : FARTHEST_RADII * camera.radiusM;

    Slice slice = Slice(0.0, 0.0);
    float choice = dice.y;
    float alongM = FIRST_CELLS * cellM(min(here.level, float(camera.deepestTileLevel))) * pow(STEP_GROWTH, dice.x);
    for (int count = 0; count < MOST_STEPS && alongM < farthestM; count++, alongM *= STEP_GROWTH) {
        vec3 point = start + way * alongM;
        if (headroomM < horizon * alongM || isOffMap(point)) break;
        float tangent = groundOverM(point, levelToRead(here, alongM)) / alongM;
        if (tangent <= horizon) continue;
        horizon = tangent;
        float formFactor = max(formFactorUpTo(horizon, lean) - atTangentPlane, slice.formFactor + 1e-9);
        // A reservoir of one. The dice are stretched back to their whole range, so that neighbours still differ evenly.
        float keptShare = slice.formFactor / formFactor;
        if (choice >= keptShare) {
            choice = (choice - keptShare) / max(1.0 - keptShare, 1e-6);
            slice.chosenAtM = alongM * pow(STEP_GROWTH, choice - 1.0);
        } else {
            choice /= keptShare;
        }
        slice.formFactor = formFactor;
    }
    return slice;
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

void main() {
    ivec2 texel = thisPixel();
    if (!isInFrame(texel * BOUNCE_TEXEL_PX)) return;
    Seen seen = seenAt(min(texel * BOUNCE_TEXEL_PX + BOUNCE_TEXEL_PX / 2, ivec2(camera.sizePx) - 1));
    if (!seen.isGround) {
        imageStore(bounceImage, texel, vec4(0.0, 0.0, 0.0, SKY_ALPHA));
        return;
    }
    Surface here = surfaceAt(seen.position);
    vec3 start = seen.position + here.up * (here.riseM * camera.exaggeration - riseOf(seen.position));
    mat3 frame = localFrame(here.up);
    ivec2 inPattern = texel % PATTERN_SIDE;
    vec3 light = vec3(0.0);
    for (int index = 0; index < SLICES; index++) {
        // The pattern's slices together make a lattice of bearings and dice.
        float number = float((index * PATTERN_SIDE + inPattern.y) * PATTERN_SIDE + inPattern.x);
        float bearing = 2.0 * PI * number / float(SLICES * PATTERN_SIDE * PATTERN_SIDE);
        vec3 way = frame * vec3(cos(bearing), sin(bearing), 0.0);
        Slice slice = walk(here, start, way, fract(number * vec2(0.7548777, 0.618034)));
        if (slice.formFactor > 1e-4) light += slice.formFactor * lightUnder(start + way * slice.chosenAtM, start);
    }
    imageStore(bounceImage, texel, vec4(light / float(SLICES), log2(length(seen.position))));
}
