// Snow lies above a height, where the ground is level enough to hold it.
vec3 customAlbedo(vec3 albedo, GroundPoint ground) {
    float isHigh = smoothstep(params.snow - 1500.0, params.snow + 1500.0, ground.heightM);
    float isLevel = smoothstep(0.96, 0.995, ground.normal.z);
    return mix(albedo, params.tint, isHigh * isLevel);
}
