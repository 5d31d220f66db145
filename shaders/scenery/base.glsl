// The block that a plane stands on: four walls up to the terrain's edge, and a bottom.
#ifndef SCENERY_BASE_GLSL
#define SCENERY_BASE_GLSL

#include "scenery/scenery.glsl"
#include "shade/daylight.glsl"

const vec3 BASE_ALBEDO = vec3(0.2, 0.17, 0.14);
// The mesh's edge may lie this far over the data's.
const float MESH_SLACK_PX = 3.0;
const int CURVE_REFINEMENTS = 3;

// Where a ray enters the space over the bottom and within the walls.
struct Entry {
    float distanceM;
    vec3 normal;
};

// The walls and the bottom are a box in the map's metres and height. The ray is taken as straight there, as it is at
// `nearM` along it. Returns whether it meets the box.
bool enterBox(vec3 ray, float nearM, out Entry entry) {
    vec3 position = ray * nearM;
    vec3 up = upAt(position);
    mat2x3 gradients = latticeGradients(locate(position), up);
    mat3 axes = mat3(gradients[0] * camera.metresPerLattice.x, gradients[1] * camera.metresPerLattice.y, up);
    vec3 place = vec3(latticeStepsTo(position) * camera.metresPerLattice, riseOf(position));
    vec3 way = ray * axes;

    vec3 perM = 1.0 / mix(way, vec3(1e-12), lessThan(abs(way), vec3(1e-12)));
    vec3 toLowM = (vec3(scenery.mapLow, -scenery.eyeOverBottomM) - place) * perM + nearM;
    vec3 toHighM = (vec3(scenery.mapHigh, NEVER_M) - place) * perM + nearM;
    vec3 inM = min(toLowM, toHighM);
    vec3 outM = max(toLowM, toHighM);
    float distanceM = max(inM.x, max(inM.y, inM.z));
    entry = Entry(distanceM, normalize(axes * (-sign(way) * vec3(equal(inM, vec3(distanceM))))));
    return distanceM > 0.0 && distanceM <= min(outM.x, min(outM.y, outM.z));
}

// `ray` is a unit vector.
Entry entryOf(vec3 ray) {
    Entry entry;
    bool meets = enterBox(ray, 0.0, entry);
    float farthestM = length(camera.anchorPosition) + scenery.eyeOverBottomM + distance(scenery.mapLow, scenery.mapHigh);
    for (int count = 0; SHAPE == MAP && count < CURVE_REFINEMENTS; count++) {
        meets = enterBox(ray, clamp(entry.distanceM, 0.0, farthestM), entry);
    }
    return Entry(meets ? entry.distanceM : NEVER_M, entry.normal);
}

// Whether the entry lies under the terrain. A ray that `meetsNothing` may have slipped between the data and the mesh.
bool meetsBase(Entry entry, vec3 ray, bool meetsNothing) {
    if (entry.distanceM == NEVER_M) return false;
    vec3 position = ray * entry.distanceM;
    float slackM = meetsNothing ? MESH_SLACK_PX * camera.pixelAngle * entry.distanceM : 0.0;
    return riseOf(position) <= groundRiseUnder(position) * camera.exaggeration + slackM;
}

vec3 shadeBase(Entry entry, vec3 ray) {
    Daylight daylight = daylightAt(riseOf(ray * entry.distanceM), upAt(ray * entry.distanceM));
    return BASE_ALBEDO * lightOn(entry.normal, daylight, 1.0, 0.0);
}

#endif
