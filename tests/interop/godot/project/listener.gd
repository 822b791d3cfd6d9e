extends Node3D
## Prints the markers that an animation calls it with.


func on_marker(marker: String, duration: float, text: String) -> void:
	print("heard %s|%s|%s" % [marker, duration, text])
