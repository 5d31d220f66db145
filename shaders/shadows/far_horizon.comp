#version 450
// The horizon of all the ground that is not near, for every second sample of some tiles.

#include "shadows/sweep.glsl"

void main() {
    ivec2 texel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(texel, ivec2(FAR_HORIZON_SAMPLES)))) return;
    LightJob job = lightJobs[gl_WorkGroupID.z];
    Sweep sweep = sweepFrom(job, 2 * texel);

    Horizon horizon = Horizon(HORIZON_RANGE.x, 0.0);
    if (job.level > 0) {
        ivec2 inParent = ((job.tile & 1) << (TILE_BITS - 1)) + texel;
        horizon = farHorizonAt(job.parentLightSlot, job.parentHeightSlot, job.level - 1, inParent, sweep.crestM);
        horizon.nearness /= 2.0;
    }
    // A map's root has no parent, and goes on to its edge. A globe has curved away long before.
    int lastSteps = job.level == 0 && HAS_EDGES ? 1 << TILE_BITS : 2 * NEAR_STEPS;
    horizon = sweepGround(sweep, job.level, NEAR_STEPS + 1, lastSteps, horizon);
    uint halves = packHalf2x16(vec2(clamp(horizon.tangent, HORIZON_RANGE.x, HORIZON_RANGE.y), horizon.nearness));
    imageStore(farHorizons, texelInColumn(job.lightSlot, texel, FAR_HORIZON_SAMPLES), uvec4(halves));
}
