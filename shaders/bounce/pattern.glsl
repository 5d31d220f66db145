// Each texel of the bounced light looks its own few ways. Any square of PATTERN_SIDE texels holds them all.
#ifndef BOUNCE_PATTERN_GLSL
#define BOUNCE_PATTERN_GLSL

const int PATTERN_SIDE = 4;
// A texel's alpha is the logarithm of its distance, or this for the sky.
const float SKY_ALPHA = -1000.0;

#endif
