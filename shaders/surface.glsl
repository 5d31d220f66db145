// The ground at a pixel, from finer data than the mesh.

struct Surface {
    vec3 position;
    Spot spot;
    float level; // To shade from.
    float riseM; // Of the data over the anchor, before exaggeration.
    vec3 up;
    vec3 slope; // Uphill along the ground, as long as the gradient, before exaggeration.
    float hollow; // How much higher the samples around are, as a slope.
    mat2x3 gradients; // See `latticeGradients`.
    mat2x3 perPixel; // How the position changes from one pixel to the next, in x and y.
};

vec3 normalOf(Surface surface, float steepen) {
    return normalize(surface.up - surface.slope * (camera.exaggeration * steepen));
}

// Meridians crowd at a pole, and differences between their samples would pinch the shading. These are taken a
// whole cell apart, along axes that do not turn there.
vec3 polarSlope(Surface surface) {
    float level = min(surface.level, float(camera.deepestTileLevel) + 0.5);
    float stepM = camera.radiusM * PI * exp2(0.5 - level - float(TILE_BITS));
    vec3 across = normalize(cross(surface.up, vec3(1.0, 0.0, 0.0))), way = across, slope = vec3(0.0);
    for (int side = 0; side < 4; side++, way = cross(surface.up, way)) {
        slope += way * riseAt(locate(surface.position + way * stepM), int(level), 1.0 - levelWeight(int(level), level));
    }
    return slope / (2.0 * stepM);
}

Surface surfaceAt(vec3 position) {
    Surface surface;
    surface.position = position;
    surface.spot = locate(position);
    surface.level = shadingLevel(length(position));
    surface.up = upAt(position);
    surface.gradients = latticeGradients(surface.spot, surface.up);

    // Rise, its gradient per lattice step, and its Laplacian.
    vec4 sum = vec4(0.0);
    float rest = 1.0;
    for (int level = min(int(surface.level), camera.deepestTileLevel); level >= 0 && rest > 0.0; level--) {
        TilePoint point = findTile(surface.spot, level);
        float weight = point.weight * levelWeight(level, surface.level);
        if (weight > 0.0) {
            // Central differences at the cell's four corners, interpolated, so normals are continuous.
            vec4 sw = gatherRises(point, vec2(-1.0, -1.0)), se = gatherRises(point, vec2(1.0, -1.0));
            vec4 nw = gatherRises(point, vec2(-1.0, 1.0)), ne = gatherRises(point, vec2(1.0, 1.0));
            vec4 centre = vec4(sw.w, se.z, nw.y, ne.x);
            vec4 east = vec4(se.z, se.w, ne.x, ne.y), west = vec4(sw.z, sw.w, nw.x, nw.y);
            vec4 north = vec4(nw.y, ne.x, nw.w, ne.z), south = vec4(sw.y, se.x, sw.w, se.z);
            vec2 share = point.share;
            vec4 blend = vec4(1.0 - share.x, share.x, 1.0 - share.x, share.x) * vec4(1.0 - share.yy, share.yy);
            vec3 differences = blend * mat3x4(east - west, north - south, east + west + north + south - 4.0 * centre);
            sum += rest * weight * vec4(dot(blend, centre), differences * (0.5 / float(LATTICE_SPAN >> (level + TILE_BITS))));
            rest *= 1.0 - weight;
        }
    }
    surface.riseM = sum.x;
    surface.slope = surface.gradients * sum.yz;
    float polar = SHAPE == EQUIRECTANGULAR ? 1.0 - smoothstep(0.05, 0.1, length(surface.up.xy)) : 0.0;
    if (polar > 0.0) surface.slope = mix(surface.slope, polarSlope(surface), polar);
    surface.hollow = sum.w * length(surface.gradients[1]);

    vec3 normal = normalOf(surface, 1.0);
    vec3 along = position / min(dot(position, normal), -0.02 * length(position));
    float depthM = (camera.positionToClip * vec4(position, 1.0)).w;
    surface.perPixel = depthM * mat2x3(camera.rayPerX - along * dot(camera.rayPerX, normal), camera.rayPerY - along * dot(camera.rayPerY, normal));
    return surface;
}
