// The instances of a frame, and the lists of their triangles that are to be drawn.
#ifndef MESHES_JOBS_GLSL
#define MESHES_JOBS_GLSL

#include "meshes/frame.glsl"

const uint JOB_TRIANGLES = 1u << JOB_BITS;

// The two lists of jobs.
const uint FOR_THE_EYE = 0u;
const uint FOR_THE_SUN = 1u;

// Once the shadow maps are drawn, the sun's list takes the tags of the triangles that may show, two to an entry.
const uint SHOWN = 2u;

// In a job, the cascade and the count lie above these bits.
const uint JOB_SHIFT = 32 - JOB_BITS;

// `right`, `up` and `front` are what the mesh's x, y and z become.
struct Instance {
    vec3 right;
    uint shape;
    vec3 up;
    uint label;  // 0 for an empty place.
    vec3 front;
    float tone;  // Multiplies its colour.
    vec3 origin;
};

layout(binding = INSTANCES_BINDING, std430) buffer Instances {
    Instance instances[];
};

layout(binding = JOBS_BINDING, std430) buffer Jobs {
    uint jobCounts[4];  // Of each of those lists, with the entries that did not fit.
    uint neededJobs[2 * COARSENING_COUNT];  // By list, and then by coarsening. See `place.comp`.
    // The two lists are interleaved. x is an instance and a cascade, and y a first triangle and how many follow it.
    uvec2 jobs[];
};

uint roomForJobs() {
    return uint(jobs.length()) / 2u;
}

uint roomForShown() {
    return 2u * roomForJobs();
}

void listShown(uint tag) {
    uint index = atomicAdd(jobCounts[SHOWN], 1u);
    if (index < roomForShown()) jobs[index / 2u * 2u + FOR_THE_SUN][index % 2u] = tag;
}

uint shownTag(uint index) {
    return jobs[index / 2u * 2u + FOR_THE_SUN][index % 2u];
}

mat3 axesOf(Instance instance) {
    return mat3(instance.right, instance.up, instance.front);
}

#endif
