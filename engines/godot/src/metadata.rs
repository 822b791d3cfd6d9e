//! What the recorder notes on a subject, so that the importer needs no options for the same scene.

/// The skeleton's path from the character's root.
pub const SKELETON_PATH: &str = "godot.skeleton_path";
/// What Godot multiplies the skeleton's position tracks by, if not 1.
pub const MOTION_SCALE: &str = "godot.motion_scale";
/// Starts a key that ends with a mesh's path from the skeleton. The value lists, one a line, the
/// blend shapes whose curves have their plain name. Any other curve is named `path:shape`.
pub const MESH: &str = "godot.mesh.";
