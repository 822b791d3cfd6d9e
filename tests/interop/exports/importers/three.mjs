// Imports each job's file with three.js. The protocol is in __init__.py.
import { readFileSync, writeFileSync } from "node:fs";
import { AnimationMixer, LoopOnce, Matrix4 } from "three";
import { FBXLoader } from "three/addons/loaders/FBXLoader.js";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

// The loaders expect a browser.
globalThis.ProgressEvent ??= class extends Event {};
console.warn = () => {};

async function load(file) {
  const { buffer } = new Uint8Array(readFileSync(file));
  if (file.endsWith(".fbx")) {
    const scene = new FBXLoader().parse(buffer, "");
    return { scene, animations: scene.animations };
  }
  const withoutTextures = () => ({ name: "without_textures", loadTexture: async () => null });
  return new GLTFLoader().register(withoutTextures).parseAsync(buffer, "");
}

async function observe({ file, times }) {
  const { scene, animations } = await load(file);
  const bones = [];
  const meshes = [];
  scene.traverse((node) => {
    if (node.isBone) bones.push(node);
    if (node.isSkinnedMesh) meshes.push(node);
  });
  const mixer = new AnimationMixer(scene);
  const action = mixer.clipAction(animations[0]).setLoop(LoopOnce).play();
  action.clampWhenFinished = true;
  const matrices = [];
  const curves = {};
  for (const [key, time] of times.entries()) {
    action.reset();
    mixer.setTime(time);
    scene.updateMatrixWorld(true);
    matrices.push(bones.map((bone) => bone.matrixWorld.toArray()));
    for (const mesh of meshes) {
      for (const [name, index] of Object.entries(mesh.morphTargetDictionary ?? {})) {
        (curves[name] ??= [])[key] = mesh.morphTargetInfluences[index];
      }
    }
  }
  const holder = (mesh) => mesh.skeleton.bones.find((bone) => !bone.parent?.isBone).parent;
  const skeletons = new Map(meshes.map((mesh) => [mesh.skeleton.bones[0], holder(mesh)]));
  return {
    skeletons: [...skeletons.values()].map((node) => (node?.matrixWorld ?? new Matrix4()).toArray()),
    // `name` has lost the characters that three.js reserves for its track paths.
    names: bones.map((bone) => bone.userData.originalName ?? bone.userData.name),
    parents: bones.map((bone) => bones.indexOf(bone.parent)),
    metres_per_unit: (scene.userData.unitScaleFactor ?? 100) / 100,
    matrices,
    curves,
  };
}

for (const job of JSON.parse(readFileSync(process.argv[2]))) {
  const seen = await observe(job).catch((error) => ({ error: error.stack }));
  writeFileSync(job.result, JSON.stringify(seen));
}
