//! Ranges of heights or values, as `[low, high]`.

/// The `[low, high]` that holds both.
#[inline]
pub fn union(a: [f32; 2], b: [f32; 2]) -> [f32; 2] {
    // Plain comparisons vectorise; `f32::min` must also handle NaN, which heights never are.
    let low = if b[0] < a[0] { b[0] } else { a[0] };
    let high = if b[1] > a[1] { b[1] } else { a[1] };
    [low, high]
}

/// The bounds of nothing, from which a [`union`] starts.
pub const NO_BOUNDS: [f32; 2] = [f32::INFINITY, f32::NEG_INFINITY];

/// The lowest and the highest of the values that are not NaN.
pub fn range_of(values: &[f32]) -> [f32; 2] {
    values.iter().map(|&value| [value; 2]).fold(NO_BOUNDS, union)
}
