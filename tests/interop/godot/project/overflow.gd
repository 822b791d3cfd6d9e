extends "res://stage.gd"
## A ring too small for a take that nobody drains.


func run() -> void:
	level.add_child(character("Dragon", "Hero"))
	var recorder: PosetapeRecorder = record("overflow")
	while recorder.get_status().state == "opening":
		OS.delay_msec(10)
		await process_frame
	await frames(400)
	tell("status", recorder.get_status())
	tell("frames", Engine.get_process_frames())
	recorder.stop()
