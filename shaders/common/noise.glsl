// Numbers that look random, and are the same in every frame.
#ifndef COMMON_NOISE_GLSL
#define COMMON_NOISE_GLSL

// Each bit of the input changes about half of the result's.
uint scramble(uint bits) {
    bits = (bits ^ (bits >> 15)) * 0x2C1B3C6Du;
    return (bits ^ (bits >> 13)) * 0x297A2D39u;
}

#endif
