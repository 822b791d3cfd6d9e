extends "res://stage.gd"
## A hundred animated characters, of which the oldest is replaced on every other frame.

var _spawned: int = 0


func run() -> void:
	var crowd: Array[Node3D] = []
	for index: int in 100:
		crowd.append(_spawn())
	var recorder: PosetapeRecorder = new_recorder("crowd")
	recorder.autostart = false
	level.add_child(recorder)
	var began: int = _cpu_microseconds()
	if given.records:
		tell("start", _milliseconds_of(recorder.start))
	for frame: int in given.frames:
		if frame % 2 == 1:
			crowd.pop_front().queue_free()
			crowd.append(_spawn())
		for node: Node3D in crowd:
			node.rotate_y(0.01)
		await process_frame
		if frame == 0:
			tell("first", (_cpu_microseconds() - began) / 1000.0)
	tell("frame", (_cpu_microseconds() - began) / 1000.0 / given.frames)
	level.process_mode = Node.PROCESS_MODE_DISABLED
	if given.records:
		tell("stop", _milliseconds_of(recorder.stop))
		await finish(recorder)


func _spawn() -> Node3D:
	var node: Node3D = character(given.model, "Extra%d" % _spawned)
	node.position = Vector3(_spawned % 10 - 5, 0, _spawned % 100 / 10.0 - 5)
	_spawned += 1
	level.add_child(node)
	return node


func _milliseconds_of(action: Callable) -> float:
	var began: int = Time.get_ticks_usec()
	action.call()
	return (Time.get_ticks_usec() - began) / 1000.0


## The main thread's own time, which other programs on the machine do not add to.
func _cpu_microseconds() -> int:
	# The kernel brings the count up to date when the thread sleeps.
	OS.delay_usec(1)
	var line: String = FileAccess.open("/proc/self/schedstat", FileAccess.READ).get_line()
	return roundi(line.get_slice(" ", 0).to_int() / 1000.0)
