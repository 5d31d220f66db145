//! The keys that have been changed in the window, and how they outlive a reload.

use serde_json::Value;

use crate::scene::Scene;

/// One key with a new value.
#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    /// From the section down to the key.
    steps: Vec<String>,
    /// `Null` unsets the key.
    value: Value,
}

impl Edit {
    /// As a scene names it.
    pub fn key(&self) -> String {
        self.steps.join(".")
    }

    fn apply(&self, scene: &mut Value) {
        let mut place = scene;
        for step in &self.steps {
            place = &mut place[step];
        }
        *place = self.value.clone();
    }
}

/// What turns `before` into `after`. A list counts as one key.
pub fn between(before: &Scene, after: &Scene) -> Vec<Edit> {
    let mut edits = Vec::new();
    compare(&tree_of(before), &tree_of(after), &[], &mut edits);
    edits
}

fn compare(before: &Value, after: &Value, steps: &[String], edits: &mut Vec<Edit>) {
    if before == after {
        return;
    }
    let (Some(old_table), Some(new_table)) = (before.as_object(), after.as_object()) else {
        return edits.push(Edit { steps: steps.to_vec(), value: after.clone() });
    };
    let only_in_old = old_table.keys().filter(|key| !new_table.contains_key(*key));
    for key in new_table.keys().chain(only_in_old) {
        let steps = [steps, std::slice::from_ref(key)].concat();
        compare(&before[key], &after[key], &steps, edits);
    }
}

fn tree_of(scene: &Scene) -> Value {
    serde_json::to_value(scene).expect("a scene was read from TOML, which JSON can hold")
}

/// A reloaded scene with the window's edits.
pub struct Merged {
    pub scene: Scene,
    /// Edits that the file did not touch, but that cannot stand beside what it now says.
    pub dropped: Vec<Edit>,
}

/// Carries what was changed from `last_read` to `shown` over to `just_read`. Keys that the file has changed win.
pub fn carry_over(last_read: &Scene, shown: &Scene, just_read: &Scene, is_valid: impl Fn(&Scene) -> bool) -> Merged {
    let by_file = between(last_read, just_read);
    let mut edits = between(last_read, shown);
    edits.retain(|edit| by_file.iter().all(|other| other.steps != edit.steps));

    let edited = |edits: &[Edit]| {
        let mut tree = tree_of(just_read);
        for edit in edits {
            edit.apply(&mut tree);
        }
        serde_json::from_value(tree).ok().filter(&is_valid)
    };
    if let Some(scene) = edited(&edits) {
        return Merged { scene, dropped: Vec::new() };
    }
    // Most clashes are with one edit, and the others can stay.
    for index in 0..edits.len() {
        let mut others = edits.clone();
        let suspect = others.remove(index);
        if let Some(scene) = edited(&others) {
            return Merged { scene, dropped: vec![suspect] };
        }
    }
    Merged { scene: just_read.clone(), dropped: edits }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::validate;

    /// Each argument is a scene. Returns the merged one, and the keys that were dropped.
    fn merge(last_read: &str, shown: &str, just_read: &str) -> (Scene, Vec<String>) {
        let is_valid = |scene: &Scene| validate(scene).is_ok();
        let merged = carry_over(&scene(last_read), &scene(shown), &scene(just_read), is_valid);
        (merged.scene, merged.dropped.iter().map(Edit::key).collect())
    }

    fn scene(text: &str) -> Scene {
        toml::from_str(text).unwrap()
    }

    #[test]
    fn edits_stay_unless_the_file_changed_the_same_key() {
        let merged = merge(
            "lod.grid = 32\nlod.pixel_error = 2",
            "lod.grid = 16\nlod.pixel_error = 0.3\nview.mode = 'lod'",
            "lod.grid = 32\nlod.pixel_error = 8\nview.contours = 50",
        );
        let expected = scene("lod.grid = 16\nlod.pixel_error = 8\nview.mode = 'lod'\nview.contours = 50");
        assert_eq!(merged, (expected, Vec::new()));
    }

    #[test]
    fn unsetting_a_key_is_a_change_on_either_side() {
        let placed = "sun.position = [10, 20]";
        assert_eq!(merge(placed, "sun.azimuth = 5", placed).0, scene("sun.azimuth = 5"));
        assert_eq!(merge("camera.fov = 30", "camera.fov = 90", "").0, Scene::default());
        assert_eq!(merge("terrain.unit = 'ft'", "terrain.unit = 'ft'", "").0, Scene::default());
    }

    #[test]
    fn an_edit_that_clashes_with_the_file_goes_and_the_rest_stay() {
        let merged = merge("", "gpu.rasterizer = 'batched'\ncamera.fov = 20", "gpu.shading = 'forward'");
        assert_eq!(merged, (scene("gpu.shading = 'forward'\ncamera.fov = 20"), vec!["gpu.rasterizer".to_owned()]));
    }
}
