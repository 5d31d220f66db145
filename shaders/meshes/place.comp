#version 450
// Finds the instances, and lists the triangles that each view needs of them. A workgroup takes one square of a plot,
// or one model.
//
// Models and scatters may need more jobs than the lists hold. So where a scene has any, a first pass with COUNTS defined
// finds the instances, and counts their jobs at each *coarsening* of the LODs. The second takes the finest that fits.

#include "meshes/scatter.glsl"

layout(local_size_x = SQUARE_PLACES) in;

// A coarser LOD is taken while it lies within this many pixels, or texels of a shadow map, of the finest.
const float LOD_ERROR_PX = 0.6;
const float LOD_ERROR_TEXELS = 1.0;

// No instance counts as nearer than this share of its radius, so that those round the eye can be coarsened too.
const float NEAREST_SHARE = 0.1;

// The filter of the shadow maps would leave nothing of a smaller radius.
const float LEAST_CASTER_TEXELS = 0.6;

// Each LOD repeats the bounding sphere of its shape.
struct MeshLod {
    vec3 centre;
    float radius;
    uint firstTriangle;
    uint triangleCount;
    float nextError;
};

layout(binding = MESH_LODS_BINDING, std430) readonly buffer MeshLods {
    MeshLod lods[];
};

layout(binding = PLOTS_BINDING, std430) readonly buffer Plots {
    Plot plots[];
};

layout(binding = MODELS_BINDING, std430) readonly buffer Models {
    Instance models[];
};

#ifndef COUNTS
layout(push_constant) uniform JobBudget {
    uint mostJobs; // In either list.
};
#endif

// The invocations that list one instance's jobs together, and which of them this is.
struct Team {
    uint instance;
    uint member;
    uint size;
};

// The coarsest LOD that lies within `error`, which is in the mesh's own units. Each coarsening doubles that, and the
// last allows any error but for a model's, which stays 0.
uint lodWithin(uint shape, float error, int coarsening) {
    float allowed = error * (coarsening == COARSENING_COUNT - 1 ? 1e20 : float(1 << coarsening));
    uint lod = shape * MOST_MESH_LODS;
    while (lod % MOST_MESH_LODS < MOST_MESH_LODS - 1 && lods[lod].nextError < allowed) lod++;
    return lod;
}

uint jobsFor(uint triangleCount) {
    return (triangleCount + JOB_TRIANGLES - 1u) / JOB_TRIANGLES;
}

#ifdef COUNTS
// This workgroup's part of `neededJobs`.
shared uint tallies[2 * COARSENING_COUNT];

// All count, due or not, so that the coarsening does not change from one frame to the next.
bool takesCascade(int cascade) {
    return true;
}

void addJobs(Team team, uint list, uint cascade, uint shape, float error) {
    if (team.member != 0u) return;
    for (int coarsening = 0; coarsening < COARSENING_COUNT; coarsening++) {
        uint lod = lodWithin(shape, error, coarsening);
        atomicAdd(tallies[list * COARSENING_COUNT + coarsening], jobsFor(lods[lod].triangleCount));
    }
}
#else
bool takesCascade(int cascade) {
    return meshFrame.cascades[cascade].isDue;
}

int leastCoarseningThatFits(uint list) {
    // It starts from the coarsest, since the counts of the finest may have wrapped round.
    int coarsening = COARSENING_COUNT - 1;
    while (coarsening > 0 && neededJobs[list * COARSENING_COUNT + coarsening - 1] <= mostJobs) coarsening--;
    return coarsening;
}

// Lists this member's share of an instance's jobs.
void addJobs(Team team, uint list, uint cascade, uint shape, float error) {
    uint lod = lodWithin(shape, error, HAS_USER_MESHES ? leastCoarseningThatFits(list) : 0);
    uint count = lods[lod].triangleCount;
    uint jobsEach = (jobsFor(count) + team.size - 1u) / team.size;
    uint first = min(team.member * jobsEach * JOB_TRIANGLES, count);
    uint end = min(first + jobsEach * JOB_TRIANGLES, count);
    if (first == end) return;

    uint index = atomicAdd(jobCounts[list], jobsFor(end - first));
    for (; first < end && index < roomForJobs(); first += JOB_TRIANGLES, index++) {
        uvec2 high = uvec2(cascade, min(end - first, JOB_TRIANGLES) - 1u) << JOB_SHIFT;
        jobs[2u * index + list] = uvec2(team.instance, lods[lod].firstTriangle + first) | high;
    }
}
#endif

bool isInView(vec3 centre, float radiusM) {
    mat4 rows = transpose(camera.positionToClip);
    for (int side = 0; side < 4; side++) {
        vec4 plane = rows[3] + rows[side / 2] * (side % 2 == 0 ? 1.0 : -1.0);
        if (dot(plane, vec4(centre, 1.0)) < -radiusM * length(plane.xyz)) return false;
    }
    return true;
}

bool castsInto(int cascade, vec3 centre, float radiusM, float reachM) {
    Cascade own = meshFrame.cascades[cascade];
    float depthM = depthAlongAxisM(centre);
    reachM += float(KEPT_DEPTH_PERCENT) / 100.0 * length(centre);
    if (depthM + reachM < own.servesM.x || depthM - reachM > own.servesM.y) return false;
    vec2 radius = radiusM * vec2(length(own.toColumn.xyz), length(own.toRow.xyz));
    return all(lessThan(abs(inCascade(cascade, centre).xy - own.size / 2.0), own.size / 2.0 + radius));
}

// Finds this invocation's instance, or reads it back if it `isPlaced`, and adds its jobs for the eye and for each cascade.
void takeInstance(bool isPlaced) {
    const uint PLOT_SQUARES = PLOT_SQUARES_ACROSS * PLOT_SQUARES_ACROSS;
    uint squareCount = meshFrame.plotCount * PLOT_SQUARES;
    bool isModel = gl_WorkGroupID.x >= squareCount;
    uint place = gl_LocalInvocationIndex;
    Instance instance;
    Team team;
    if (isModel) {
        team = Team(gl_WorkGroupID.x - squareCount, place, SQUARE_PLACES);
        instance = models[team.instance];
    } else {
        Plot plot = plots[gl_WorkGroupID.x / PLOT_SQUARES];
        if (place >= plot.placesASquare) return;
        team = Team(plot.firstInstance + gl_WorkGroupID.x % PLOT_SQUARES * plot.placesASquare + place, 0u, 1u);
        if (isPlaced) {
            instance = instances[team.instance];
        } else {
            instance = instanceAt(plot, gl_GlobalInvocationID.x % uint(PLOT_PLACES));
        }
    }
    if (instance.label == 0u) {
        if (!isPlaced) instances[team.instance].label = 0u;
        return;
    }
    if (!isPlaced && team.member == 0u) instances[team.instance] = instance;
    MeshLod finest = lods[instance.shape * MOST_MESH_LODS];
    float scale = max(length(instance.right), max(length(instance.up), length(instance.front)));
    vec3 centre = axesOf(instance) * finest.centre + instance.origin;
    float radiusM = finest.radius * scale;
    // From metres to the mesh's units. A model allows no error, so it is always drawn at its finest.
    float perM = isModel ? 0.0 : 1.0 / scale;
    if (isInView(centre, radiusM)) {
        float pixelM = camera.pixelAngle * max(length(centre) - radiusM, NEAREST_SHARE * radiusM);
        addJobs(team, FOR_THE_EYE, 0u, instance.shape, LOD_ERROR_PX * pixelM * perM);
    }

    float shadowReachM = isModel ? 1e30 : 2.0 * radiusM * float(SHADOW_REACH_SIZES);
    int end = isModel ? meshFrame.cascadeCount : meshFrame.scatterCascadeCount;
    for (int cascade = isModel ? meshFrame.scatterCascadeCount : 0; cascade < end; cascade++) {
        bool isTooSmall = !isModel && radiusM < LEAST_CASTER_TEXELS * meshFrame.cascades[cascade].texelM;
        if (!takesCascade(cascade) || isTooSmall || !castsInto(cascade, centre, radiusM, shadowReachM)) continue;
        float error = LOD_ERROR_TEXELS * meshFrame.cascades[cascade].texelM * perM;
        addJobs(team, FOR_THE_SUN, uint(cascade), instance.shape, error);
    }
}

void main() {
#ifdef COUNTS
    uint own = gl_LocalInvocationIndex;
    bool hasTally = own < tallies.length();
    if (hasTally) tallies[own] = 0u;
    barrier();
    takeInstance(false);
    barrier();
    if (hasTally && tallies[own] > 0u) atomicAdd(neededJobs[own], tallies[own]);
#else
    takeInstance(HAS_USER_MESHES);
#endif
}
