// Writes the errors and warnings that Khronos's validator finds in each job's file.
import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import validator from "gltf-validator";

const WARNING = 1;

for (const { file, result } of JSON.parse(readFileSync(process.argv[2]))) {
  const bytes = (path) => new Uint8Array(readFileSync(path));
  const externalResourceFunction = async (uri) => bytes(join(dirname(file), decodeURIComponent(uri)));
  const { issues } = await validator.validateBytes(bytes(file), { externalResourceFunction });
  const faults = issues.messages.filter(({ severity }) => severity <= WARNING);
  writeFileSync(result, JSON.stringify({ faults: faults.map(({ code, pointer }) => `${code} at ${pointer}`) }));
}
