// The colour of the ground, in linear light: imagery, computed colours, and map lines.

layout(set = 0, binding = 4) uniform sampler2DArray colorTiles;

const float STEEPEST_SHOWN_DEGREES = 45.0;

uint scramble(uint bits) {
    bits = (bits ^ bits >> 15) * 0x2C1B3C6Du;
    return (bits ^ bits >> 13) * 0x297A2D39u;
}

// Value noise from -1 to 1 with cells of 2^bits lattice steps, continuous across faces and seams.
float latticeNoise(Spot spot, int bits) {
    ivec3 steps = ivec3(0x1B873593, 0x3D4D51CB, 0x68E31DA5);
    if (SHAPE == CUBE) steps = worldToFace(spot.face, steps);
    ivec2 cell = spot.lattice >> bits;
    vec2 share = smoothstep(0.0, 1.0, (vec2(spot.lattice - (cell << bits)) + spot.fraction) / float(1 << bits));
    ivec4 columns = cell.x + ivec4(0, 1, 0, 1);
    if (SHAPE == EQUIRECTANGULAR) columns &= (LATTICE_SPAN >> bits) - 1;
    uvec4 keys = uvec4(columns * steps.x + (cell.y + ivec4(0, 0, 1, 1)) * steps.y + (spot.face & 1) * (LATTICE_SPAN >> bits) * steps.z + bits);
    vec4 corners = vec4(scramble(keys.x), scramble(keys.y), scramble(keys.z), scramble(keys.w));
    return bilinear(corners, share) * exp2(-31.0) - 1.0;
}

// Invented mottling. Octaves fade out before they shrink to a pixel.
float mottle(Surface surface, int coarsestBits) {
    vec2 pixelSteps = vec2(length(surface.perPixel[0] * surface.gradients), length(surface.perPixel[1] * surface.gradients));
    float finestBits = log2(mix(min(pixelSteps.x, pixelSteps.y), max(pixelSteps.x, pixelSteps.y), 0.3)) + 0.5;
    const int OCTAVES = 9;
    float sum = 0.0;
    for (int octave = 1; octave <= OCTAVES; octave++) {
        int bits = int(floor(finestBits)) + octave;
        if (bits < 0 || bits > coarsestBits) continue;
        float above = float(bits) - finestBits;
        // Grit and pebbles, too small for the heights, stand out more.
        float grit = camera.rootSizeM * exp2(float(bits - LATTICE_BITS)) < 0.05 ? 2.4 : 1.0;
        sum += latticeNoise(surface.spot, bits) * grit * min(above, 1.0) * min((float(OCTAVES) - above) / 3.0, 1.0);
    }
    return sum;
}

vec3 rampColor(float share) {
    float at = clamp(share, 0.0, 1.0) * float(RAMP_STOPS - 1);
    int stop = min(int(at), RAMP_STOPS - 2);
    return mix(look.ramp[stop].rgb, look.ramp[stop + 1].rgb, at - float(stop));
}

// Premultiplied by how much of the pixel the imagery covers. Blending tile levels makes it trilinear.
vec4 imagery(Surface surface) {
    vec4 sum = vec4(0.0);
    for (int level = min(int(surface.level), camera.deepestColorLevel); level >= 0 && sum.a < 1.0; level--) {
        TilePoint point = findTile(surface.spot, level);
        float weight = point.weight * levelWeight(level, surface.level);
        if (weight > 0.0 && point.slots >> 16 != NO_SLOT) {
            float perStep = 1.0 / float(LATTICE_SPAN >> (level + TILE_BITS)) / float(TILE_SAMPLES);
            vec3 at = vec3((point.cell + point.share + 0.5) / float(TILE_SAMPLES), float(point.slots >> 16));
            vec4 texel = textureGrad(colorTiles, at, surface.perPixel[0] * surface.gradients * perStep, surface.perPixel[1] * surface.gradients * perStep);
            // Every level holds the same feathered edge, so a coarser one adds only what it covers more.
            sum += max(texel.a - sum.a, 0.0) * weight * vec4(texel.rgb, 1.0);
        }
    }
    return sum;
}

vec3 albedoOf(Surface surface) {
    float heightShare = (camera.anchorHeightM + surface.riseM - look.rampRangeM.x) / (look.rampRangeM.y - look.rampRangeM.x);
    float slope = length(surface.slope);
    if (STYLE == HEIGHT) return rampColor(heightShare);
    if (STYLE == SLOPE) return rampColor(degrees(atan(slope)) / STEEPEST_SHOWN_DEGREES);

    vec4 picture = STYLE == IMAGERY ? imagery(surface) : vec4(0.0);
    vec3 natural = mix(rampColor(heightShare), look.rockColor, 0.8 * smoothstep(0.3, 0.9, slope));
    vec3 albedo = picture.rgb + natural * (1.0 - picture.a);
    float spots = HAS_GRAIN ? look.grain * mottle(surface, look.coarsestGrainBits) : 0.0;
    albedo *= exp2(spots * vec3(0.11, 0.10, 0.085));
    if (!HAS_DETAIL) return albedo;

    // Dust settles on level ground and in hollows, and leaves steep ground and crests as darker, greyer rock.
    float strata = sin((camera.anchorHeightM + surface.riseM) / 47.0 + 2.0 * sin((camera.anchorHeightM + surface.riseM) / 131.0) + spots);
    float strataSeen = 1.0 - smoothstep(20.0, 90.0, length(surface.up * surface.perPixel));
    float bare = smoothstep(0.1, 0.75, slope * (1.0 + 0.2 * strata * strataSeen) - 0.9 * surface.hollow + 0.08 * spots);
    vec3 rock = mix(albedo, dot(albedo, vec3(0.33)) * vec3(1.15, 1.0, 0.8), 0.45) * 0.66;
    return mix(albedo, rock, min(bare * look.detail, 1.0) * 0.85);
}

// How much of a pixel is covered by lines where `value` is a whole number. Lines fade before they merge.
float lines(float value, vec2 perPixel, float widthPx) {
    float change = max(length(perPixel), 1e-9);
    return clamp(widthPx / 2.0 + 0.5 - abs(value - round(value)) / change, 0.0, 1.0) * (1.0 - smoothstep(0.2, 0.5, change));
}

// Contours and the graticule, drawn over a lit colour.
vec3 withMapLines(vec3 color, Surface surface) {
    if (HAS_CONTOURS) {
        float value = (camera.anchorHeightM + surface.riseM) / look.contourM;
        vec2 perPixel = surface.slope * surface.perPixel / look.contourM;
        // Ground that is exactly level at a contour's height would be one solid line.
        float ink = length(surface.slope) < 1e-6 ? 0.0 : max(0.7 * lines(value, perPixel, 1.0), 0.9 * lines(value / 5.0, perPixel / 5.0, 1.8));
        color *= 1.0 - ink;
    }
    if (HAS_GRATICULE) {
        vec2 value = vec2(surface.spot.lattice) * camera.metresPerLattice;
        mat2x3 gradients = mat2x3(1.0, 0.0, 0.0, 0.0, 1.0, 0.0);
        if (SHAPE != PLANE) {
            vec3 up = surface.up, east = normalize(vec3(-up.y, up.x, 0.0));
            value = degrees(vec2(atan(up.y, up.x), atan(up.z, length(up.xy))));
            gradients = mat2x3(east / length(up.xy), cross(up, east)) * degrees(1.0 / camera.radiusM);
        }
        float ink = max(lines(value.x / look.graticule, gradients[0] * surface.perPixel / look.graticule, 1.0),
                        lines(value.y / look.graticule, gradients[1] * surface.perPixel / look.graticule, 1.0));
        color = mix(color, vec3(0.9) / look.exposure, 0.6 * ink);
    }
    return color;
}
