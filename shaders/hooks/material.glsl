// Your own material. Keep this one file in the folder that `gpu.shaders` names, and later versions will still run it.
//
// `albedo` is the colour that the ground would have, in linear light. What you return is lit, shadowed and veiled by
// the air in its place. `ground` has these members, and may gain more:
//
//     float heightM        before exaggeration
//     float slopeDegrees   before exaggeration
//     float distanceM      from the eye
//     float timeS          on the clock of the paths
//     vec2  uv             from 0 to 1 across a plane or a map, or across one face of a globe
//     vec3  position       as `camera.position`: metres east and north, or longitude and latitude; and the height as drawn
//     vec3  normal         east, north and up, as drawn
//     vec3  fromEye        metres east, north and up from the eye, which is finer than `position` on a planet
//
// The scene's `[shader]` gives it `params` and textures. Any other name is yours to use.
vec3 customAlbedo(vec3 albedo, GroundPoint ground) {
    return albedo;
}
