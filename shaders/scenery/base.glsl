// The block that a plane stands on: four walls up to the terrain's edge, and a bottom.
#ifndef SCENERY_BASE_GLSL
#define SCENERY_BASE_GLSL

#include "scenery/scenery.glsl"
#include "shade/daylight.glsl"

const vec3 BASE_ALBEDO = vec3(0.2, 0.17, 0.14);
// The mesh's edge may lie this far over the data's.
const float MESH_SLACK_PX = 3.0;

// Where a ray enters the space over the bottom and within the walls.
struct Entry {
    float distanceM;
    vec3 normal;
};

// `ray` is a unit vector.
Entry entryOf(vec3 ray) {
    vec3 perM = 1.0 / mix(ray, vec3(1e-12), lessThan(abs(ray), vec3(1e-12)));
    vec3 toLowM = vec3(scenery.mapLow, -scenery.eyeOverBottomM) * perM;
    vec3 toHighM = vec3(scenery.mapHigh, NEVER_M) * perM;
    vec3 inM = min(toLowM, toHighM);
    vec3 outM = max(toLowM, toHighM);
    float distanceM = max(inM.x, max(inM.y, inM.z));
    bool misses = distanceM <= 0.0 || distanceM > min(outM.x, min(outM.y, outM.z));
    vec3 normal = -sign(ray) * vec3(equal(inM, vec3(distanceM)));
    return Entry(misses ? NEVER_M : distanceM, normalize(normal));
}

// Whether the entry lies under the terrain. A ray that `meetsNothing` may have slipped between the data and the mesh.
bool meetsBase(Entry entry, vec3 ray, bool meetsNothing) {
    if (entry.distanceM == NEVER_M) return false;
    vec3 position = ray * entry.distanceM;
    float slackM = meetsNothing ? MESH_SLACK_PX * camera.pixelAngle * entry.distanceM : 0.0;
    return riseOf(position) <= groundRiseUnder(position) * camera.exaggeration + slackM;
}

vec3 shadeBase(Entry entry, vec3 ray) {
    Daylight daylight = daylightAt(riseOf(ray * entry.distanceM), camera.anchorUp);
    return BASE_ALBEDO * lightOn(entry.normal, daylight, 1.0, 0.0);
}

#endif
