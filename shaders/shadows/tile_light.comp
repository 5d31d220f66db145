#version 450
// The horizon towards the sun, and the occlusion of the sky, for each sample of some tiles.

#include "shade/occlusion.glsl"
#include "shadows/sweep.glsl"

layout(binding = LIGHT_TARGET_BINDING, r32ui) uniform writeonly uimage2DArray lightTarget;

void main() {
    ivec2 cell = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(cell, ivec2(LIGHT_SAMPLES)))) return;
    LightJob job = lightJobs[gl_WorkGroupID.z];
    Sweep sweep = sweepFrom(job, cell);
    Horizon horizon = farHorizonAt(job.lightSlot, job.heightSlot, job.level, cell, sweep.crestM);
    horizon = sweepGround(sweep, job.level, 1, NEAR_STEPS, horizon);

    Surface surface;
    surface.spot = sweep.spot;
    surface.gradients = sweep.gradients;
    surface.level = float(job.level) + MIDDLE_OF_USE;
    surface.riseM = riseInTile(atSample(job.heightSlot, cell), vec2(0.0));
    float tangent = clamp(horizon.tangent, HORIZON_RANGE.x, HORIZON_RANGE.y);
    uint halves = packHalf2x16(vec2(tangent, occlusionAt(surface, true)));
    imageStore(lightTarget, texelInColumn(job.lightSlot, cell, LIGHT_SAMPLES), uvec4(halves));
}
