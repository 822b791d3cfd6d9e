extends "res://stage.gd"
## A take that ends as `ending` says: "kill", "quit", "free", "failure" or "none", for no take.


func run() -> void:
	level.add_child(character("CesiumMan", "Hero"))
	var recorder: PosetapeRecorder = new_recorder(given.ending)
	recorder.autostart = given.ending != "none"
	level.add_child(recorder)
	if given.ending in ["kill", "failure"]:
		slow_down()
	match given.ending:
		"kill":
			await recorder.started
			await frames(given.frames)
			tell("ready", true)
			await frames(1000)
		"quit":
			await frames(given.frames)
		"free":
			await frames(given.frames)
			recorder.free()
		"failure":
			tell("failed", await recorder.failed)
			tell("recording", recorder.is_recording())
