// Gives a shader the scene's `[shader]`: `params`, and a `sampler2D` for each texture. The hook and passes have them
// already, and any other shader may include this file. Its text is made from the scene, so an edit here has no effect.
