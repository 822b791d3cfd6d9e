extends RefCounted
## Writes down the poses that Godot itself reports, with no help from the add-on: world matrices
## from `get_bone_global_pose`, and blend shapes. A frame is written as the next one begins.

var is_watching: bool = true

var _file: FileAccess
var _tree: SceneTree
var _watched: Array[Dictionary] = []


func begin(tree: SceneTree, path: String) -> void:
	_tree = tree
	if path:
		_file = FileAccess.open(path, FileAccess.WRITE)
		tree.physics_frame.connect(_write_frame)


func watch(subject: String, skeleton: Skeleton3D) -> void:
	if _file:
		var entry: Dictionary = {"name": subject, "skeleton": skeleton, "poses": []}
		_watched.append(entry)
		skeleton.skeleton_updated.connect(_keep_poses.bind(entry))


func _keep_poses(entry: Dictionary) -> void:
	var skeleton: Skeleton3D = entry.skeleton
	entry.poses = range(skeleton.get_bone_count()).map(skeleton.get_bone_global_pose)


func _write_frame() -> void:
	if not is_watching or _tree.paused:
		return
	for entry: Dictionary in _watched:
		if is_instance_valid(entry.skeleton) and entry.skeleton.is_inside_tree() and entry.poses:
			_file.store_line(JSON.stringify(_describe(entry)))
	_file.flush()


func _describe(entry: Dictionary) -> Dictionary:
	var skeleton: Skeleton3D = entry.skeleton
	var columns: PackedVector3Array = []
	for pose: Transform3D in entry.poses:
		var world: Transform3D = skeleton.global_transform * pose
		columns.append_array([world.basis.x, world.basis.y, world.basis.z, world.origin])
	var shapes: Dictionary = {}
	for mesh: MeshInstance3D in skeleton.find_children("*", "MeshInstance3D", false, false):
		for shape: int in mesh.get_blend_shape_count():
			shapes["%s:%d" % [mesh.name, shape]] = mesh.get_blend_shape_value(shape)
	return {
		"name": entry.name,
		"frame": Engine.get_process_frames() - 1,
		"matrices": columns.to_byte_array().hex_encode(),
		"shapes": shapes,
	}
