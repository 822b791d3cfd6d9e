extends SceneTree
## Imports each job's file with Godot's own glTF and FBX readers. The protocol is in __init__.py.


func _process(_delta: float) -> bool:
	GLTFDocument.register_gltf_document_extension(GLTFDocumentExtensionConvertImporterMesh.new())
	var jobs: Array = JSON.parse_string(FileAccess.get_file_as_string(OS.get_cmdline_user_args()[0]))
	for job: Dictionary in jobs:
		var seen := _import(job)
		FileAccess.open(job.result, FileAccess.WRITE).store_string(JSON.stringify(seen, "", false, true))
	return true


func _import(job: Dictionary) -> Dictionary:
	var is_fbx: bool = job.file.ends_with(".fbx")
	var document: GLTFDocument = FBXDocument.new() if is_fbx else GLTFDocument.new()
	var state: GLTFState = FBXState.new() if is_fbx else GLTFState.new()
	state.bake_fps = job.rate
	state.handle_binary_image = GLTFState.HANDLE_BINARY_DISCARD_TEXTURES
	var status := document.append_from_file(job.file, state)
	if status != OK:
		return {"error": error_string(status)}
	var scene := document.generate_scene(state, job.rate, false, false)
	root.add_child(scene)
	var seen := _observe(scene, job.times)
	scene.free()
	return seen


func _observe(scene: Node, times: Array) -> Dictionary:
	var seen := {"skeletons": [], "names": [], "parents": [], "matrices": [], "curves": {}}
	var skeletons := scene.find_children("*", "Skeleton3D", true, false)
	for skeleton: Skeleton3D in skeletons:
		var first: int = seen.names.size()
		seen.skeletons.append(_columns(skeleton.global_transform))
		for bone in skeleton.get_bone_count():
			var parent := skeleton.get_bone_parent(bone)
			seen.names.append(skeleton.get_bone_name(bone))
			seen.parents.append(first + parent if parent >= 0 else -1)
	var player: AnimationPlayer = scene.get_node("AnimationPlayer")
	player.assigned_animation = player.get_animation_list()[0]
	for time: float in times:
		player.seek(time, true)
		var pose := []
		for skeleton: Skeleton3D in skeletons:
			for bone in skeleton.get_bone_count():
				pose.append(_columns(skeleton.global_transform * skeleton.get_bone_global_pose(bone)))
		seen.matrices.append(pose)
		var weights := _weights(scene)
		for shape: String in weights:
			seen.curves.get_or_add(shape, []).append(weights[shape])
	return seen


func _weights(scene: Node) -> Dictionary:
	var weights := {}
	for mesh: MeshInstance3D in scene.find_children("*", "MeshInstance3D", true, false):
		for shape in mesh.get_blend_shape_count():
			weights[mesh.mesh.get_blend_shape_name(shape)] = mesh.get_blend_shape_value(shape)
	return weights


func _columns(transform: Transform3D) -> Array:
	var numbers := []
	var matrix := Projection(transform)
	for column: Vector4 in [matrix.x, matrix.y, matrix.z, matrix.w]:
		numbers.append_array([column.x, column.y, column.z, column.w])
	return numbers
