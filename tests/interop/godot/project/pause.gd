extends "res://stage.gd"
## A take with the recorder paused and time slowed.


func run() -> void:
	var hero: Node3D = puppet("Hero")
	add_bones(skeleton_of(hero), 1)
	level.add_child(hero)
	var recorder: PosetapeRecorder = record("pause")
	for frame: int in 30:
		recorder.paused = frame >= 10 and frame < 15
		Engine.time_scale = 0.5 if frame >= 19 else 1.0
		await process_frame
	await finish(recorder)
