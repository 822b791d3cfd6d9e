extends "res://stage.gd"
## Everything that can happen to a skeleton in mid-take, on known frames.

var recorder: PosetapeRecorder
var hero: Node3D
var rig: Skeleton3D
var others: Dictionary = {}


func run() -> void:
	hero = _spawn("Hero", 4)
	rig = skeleton_of(hero)
	rig.motion_scale = 2.0
	add_mesh(rig, "Face", ["smile", "blink"])
	add_mesh(rig, "Beard", ["smile"])
	for other: String in ["Freed", "Queued", "Swapped", "Grown", "Moved", "Popped", "Mirrored"]:
		others[other] = _spawn(other, 3)
	others.Mirrored.scale = Vector3(-1, 1, 1)
	others.Mirrored.rotation = Vector3(0.2, 0.4, 0.6)
	others.Popped.scale = Vector3.ZERO
	recorder = record("changes")
	for frame: int in 60:
		if frame < 10 or frame >= 30:
			wave(rig, frame)
		_change_hero(frame)
		_change_others(frame)
		if frame == 45:
			paused = true
			await frames(5)
			paused = false
		await process_frame
	recorder.marker("last")
	paused = true
	await finish(recorder)


func _spawn(character_name: String, bones: int) -> Node3D:
	var node: Node3D = puppet(character_name)
	add_bones(skeleton_of(node), bones)
	level.add_child(node)
	return node


func _change_hero(frame: int) -> void:
	match frame:
		0:
			recorder.marker_on(hero, "first")
		15:
			# Tweens run after every _process.
			var tween: Tween = create_tween().set_parallel()
			tween.tween_property(hero, "position:z", 1.0, 0.15)
			tween.tween_property(rig, "bones/2/position", Vector3(0, 0.5, 0), 0.15)
		30:
			hero.position.x = 5.0
			recorder.cut(hero)
			recorder.marker_on(hero, "step", 0.25, "左")
			recorder.marker("flash")
		35:
			add_mesh(rig, "Hat", ["tilt"])
			rig.set_bone_enabled(1, false)
		40:
			rig.set_bone_enabled(1, true)
			recorder.marker_on(hero, "step")


func _change_others(frame: int) -> void:
	match frame:
		5:
			others.Popped.scale = Vector3.ONE
			skeleton_of(others.Popped).set_bone_pose_scale(0, Vector3(2, 0.5, 0))
		10:
			recorder.marker_on(others.Freed, "death")
			others.Freed.free()
			others.Queued.queue_free()
		20:
			skeleton_of(others.Swapped).free()
			var swapped: Skeleton3D = Skeleton3D.new()
			add_bones(swapped, 5)
			witness.watch("Swapped", swapped)
			others.Swapped.add_child(swapped)
			skeleton_of(others.Grown).add_bone("tail")
			others.Moved.reparent(others.Mirrored, false)
