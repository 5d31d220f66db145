// Your own material. Keep this one file in the folder that `gpu.shaders` names, and later versions will still run it.
//
// `albedo` is the colour that the ground would have, in linear light. What you return is lit, shadowed and veiled by
// the air in its place. `ground` has these members, and may gain more:
//
//     float heightM        before exaggeration
//     float slopeDegrees   before exaggeration
//     float distanceM      from the eye
//     vec2  uv             from 0 to 1 across a plane, or across one face of a globe
vec3 customAlbedo(vec3 albedo, GroundPoint ground) {
    return albedo;
}
