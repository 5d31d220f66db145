// A plane on its body, in differences from the anchor. `src/geo/map_fit.rs` explains the polynomial.
//
// A "place" counts halves of the map from the anchor, so the map is 2 wide and 2 high.
#ifndef COMMON_MAP_GLSL
#define COMMON_MAP_GLSL

#include "common/equirectangular.glsl"

// Longitude and latitude less the anchor's, and their rates along u and v.
struct MapAngles {
    vec2 angles;
    mat2 rates;
};

vec2 mapTerm(int powerOfU, int powerOfV) {
    vec4 pair = camera.mapTerms[4 * powerOfU + powerOfV / 2];
    return (powerOfV & 1) == 0 ? pair.xy : pair.zw;
}

vec2 placePerStep() {
    return 2.0 / vec2(camera.extentLattice);
}

MapAngles mapAt(vec2 place) {
    MapAngles sum = MapAngles(vec2(0.0), mat2(0.0));
    for (int i = MAP_DEGREE; i >= 0; i--) {
        vec2 row = vec2(0.0);
        vec2 rowRate = vec2(0.0);
        for (int j = MAP_DEGREE - i; j >= 0; j--) {
            rowRate = rowRate * place.y + row;
            row = row * place.y + mapTerm(i, j);
        }
        sum.rates = mat2(sum.rates[0] * place.x + sum.angles, sum.rates[1] * place.x + rowRate);
        sum.angles = sum.angles * place.x + row;
    }
    return sum;
}

MapAngles mapAtLattice(ivec2 lattice) {
    return mapAt(vec2(lattice - camera.anchorLattice.xy) * placePerStep());
}

vec3 mapTurn(ivec2 lattice) {
    vec2 angles = mapAtLattice(lattice).angles;
    // A map may reach more than half way round.
    angles.x -= 2.0 * PI * round(angles.x / (2.0 * PI));
    return turnByAngles(angles);
}

// Lattice steps from the anchor, also off the map.
vec2 mapSteps(vec3 change) {
    vec2 angles = anglesOfChange(change);
    angles.x -= 2.0 * PI * round((angles.x + camera.anchorLongitude) / (2.0 * PI));
    vec2 place = inverse(mat2(mapTerm(1, 0), mapTerm(0, 1))) * angles;
    vec2 low = -vec2(camera.anchorLattice.xy) * placePerStep();
    for (int count = 0; count < MAP_NEWTON_STEPS; count++) {
        // The polynomial holds only on the map.
        place = clamp(place, low, low + 2.0);
        MapAngles there = mapAt(place);
        place += inverse(there.rates) * (angles - there.angles);
    }
    return place / placePerStep();
}

// Eastward in the frame of the fit, and as long as the cosine of the latitude there.
vec3 mapEastward(vec3 up) {
    vec3 pole = anchorEastNorthUp() * vec3(0.0, camera.anchorCos.y, camera.anchorSin.y);
    return cross(pole, up);
}

mat2x3 mapGradients(Spot spot, vec3 up) {
    vec3 eastward = mapEastward(up);
    // At a pole a cell would have no width.
    float cosLatitude = max(length(eastward), 1e-5);
    mat2x3 ofAngles = mat2x3(eastward / cosLatitude, cross(up, eastward)) / (cosLatitude * camera.radiusM);
    mat2x3 ofPlace = ofAngles * transpose(inverse(mapAtLattice(spot.lattice).rates));
    return mat2x3(ofPlace[0] / placePerStep().x, ofPlace[1] / placePerStep().y);
}

#endif
