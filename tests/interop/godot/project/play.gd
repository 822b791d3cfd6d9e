extends "res://stage.gd"
## Plays imported takes, each on a fresh character. Frame N is N steps into each animation.


func run() -> void:
	var players: Array[AnimationPlayer] = []
	for part: Dictionary in given.parts:
		var node: Node3D = _cast(part)
		var library: AnimationLibrary = load(part.take)
		var player: AnimationPlayer = AnimationPlayer.new()
		player.callback_mode_process = AnimationMixer.ANIMATION_CALLBACK_MODE_PROCESS_MANUAL
		player.add_animation_library("take", library)
		node.add_child(player)
		level.add_child(node)
		player.play("take/" + part.animation)
		player.advance(0.0)
		players.append(player)
		var facts: Dictionary = _describe(library.get_animation(part.animation))
		facts.bones = skeleton_of(node).get_concatenated_bone_names().split(",")
		tell(part.name, facts)
	for frame: int in given.frames:
		await process_frame
		for player: AnimationPlayer in players:
			player.advance(1.0 / given.fps)


func _cast(part: Dictionary) -> Node3D:
	if part.has("model"):
		return character(part.model, part.name, false)
	var node: Node3D = puppet(part.name)
	node.set_script(preload("res://listener.gd"))
	var skeleton: Skeleton3D = skeleton_of(node)
	skeleton.name = part.get("skeleton", "Rig")
	if part.has("shapes"):
		skeleton.add_bone(part.bone)
		add_mesh(skeleton, "Face", Array(part.shapes, TYPE_STRING, "", null))
		return node
	if part.has("chain"):
		add_bones(skeleton, part.chain)
		return node
	skeleton.motion_scale = 2.0
	add_bones(skeleton, 4)
	add_mesh(skeleton, "Face", ["smile", "blink"])
	add_mesh(skeleton, "Beard", ["smile"])
	add_mesh(skeleton, "Hat", ["tilt"])
	return node


func _describe(animation: Animation) -> Dictionary:
	var keys: int = 0
	for track: int in animation.get_track_count():
		keys = maxi(keys, animation.track_get_key_count(track))
	return {
		"length": animation.length,
		"keys": keys,
		"loops": animation.loop_mode == Animation.LOOP_LINEAR,
		"markers": animation.get_meta("markers"),
		"timeline": animation.get_marker_names(),
	}
