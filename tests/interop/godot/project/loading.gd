extends "res://stage.gd"
## Loads takes at run time: from a file, from a pack, and with mistakes.


func run() -> void:
	var packer: PCKPacker = PCKPacker.new()
	packer.pck_start(given.out + "/takes.pck")
	packer.add_file("res://packed/take.ptape", given.take)
	packer.flush()
	ProjectSettings.load_resource_pack(given.out + "/takes.pck")
	for path: String in [given.take, "res://packed/take.ptape"]:
		tell(path, PosetapeLoader.load_library(path, {"fps": 30}).get_animation_list())
	var libraries: Array = [PosetapeLoader.load_library("res://missing.ptape", {})]
	for options: Dictionary in given.mistakes:
		libraries.append(PosetapeLoader.load_library(given.take, options))
	tell("mistakes", libraries.map(is_instance_valid))
	await process_frame
