#nullable enable
using System;
using System.Collections.Generic;
using UnityEngine;

namespace Posetape
{
    /// <summary>Which transforms below a character are its bones.</summary>
    public enum BoneSelection
    {
        /// <summary>Those that its skinned meshes use, and their ancestors.</summary>
        Skinned,
        /// <summary>All of them, for a character that is made of rigid parts.</summary>
        AllChildren,
        /// <summary>None: a prop or a camera, of which only the placement matters.</summary>
        None,
    }

    /// <summary>Reads one character from the scene.</summary>
    internal sealed class Character : IPoseSource
    {
        private readonly Transform root;
        private readonly BoneSelection selection;
        private readonly List<SkinnedMeshRenderer> renderers = new();
        private readonly List<(SkinnedMeshRenderer Renderer, Mesh Mesh, int Shapes)> skins = new();
        private readonly List<(Transform Bone, Transform Parent)> joints = new();
        private Animator? animator;
        private AnimatorCullingMode? cullingMode;

        public Character(Transform root, BoneSelection selection)
        {
            this.root = root;
            this.selection = selection;
            Name = root.name;
        }

        public string Name { get; }

        public bool IsGone => root == null;

        /// <summary>The path by which a clip on `root` reaches `child`.</summary>
        public static string PathOf(Transform child, Transform root)
        {
            var names = new Stack<string>();
            for (Transform? at = child; at != null && at != root; at = at.parent) names.Push(at.name);
            return string.Join("/", names);
        }

        public SubjectDescription? Attach()
        {
            if (!root.gameObject.activeInHierarchy) return null;
            skins.Clear();
            joints.Clear();
            if (selection != BoneSelection.None) root.GetComponentsInChildren(true, renderers);
            foreach (SkinnedMeshRenderer renderer in renderers)
            {
                Mesh? mesh = renderer.sharedMesh;
                if (mesh != null) skins.Add((renderer, mesh, mesh.blendShapeCount));
            }
            if (selection == BoneSelection.Skinned && skins.Count == 0) return null;
            if (selection == BoneSelection.AllChildren && root.childCount == 0) return null;

            var description = new SubjectDescription(root.name);
            if (selection == BoneSelection.None) description.MakeProp();
            else AddBones(description);
            if (description.BoneNames.Count == 0) return null;
            foreach (var skin in skins)
            {
                string path = PathOf(skin.Renderer.transform, root);
                for (int shape = 0; shape < skin.Shapes; shape++) description.AddBlendShape(path, skin.Mesh.GetBlendShapeName(shape));
            }
            animator = root.GetComponentInChildren<Animator>();
            return description;
        }

        public bool Read(BoneTransform[] bones, float[] curves, out Placement placement)
        {
            placement = default;
            if (!root.gameObject.activeInHierarchy) return false;
            // A culled Animator would freeze the character whenever it is off screen. This is checked
            // each frame, since another recorder that stops turns culling on again.
            if (animator != null && animator.cullingMode != AnimatorCullingMode.AlwaysAnimate)
            {
                cullingMode = animator.cullingMode;
                animator.cullingMode = AnimatorCullingMode.AlwaysAnimate;
            }
            int curve = 0;
            foreach ((SkinnedMeshRenderer renderer, Mesh mesh, int shapes) in skins)
            {
                if (renderer == null || mesh == null || renderer.sharedMesh != mesh) return false;
                for (int shape = 0; shape < shapes; shape++) curves[curve++] = renderer.GetBlendShapeWeight(shape) / ClipReader.FullWeight;
            }
            for (int i = 0; i < joints.Count; i++)
            {
                (Transform bone, Transform parent) = joints[i];
                if (bone == null || parent == null) continue;
                // Ragdolls and dismemberment often take a bone from its parent.
                bones[i] = bone.parent == parent ? Local(bone) : Split(parent.worldToLocalMatrix * bone.localToWorldMatrix) ?? bones[i];
            }
            Vector3 position = root.position;
            BoneTransform world = Pack(position, root.rotation, root.lossyScale);
            placement = new Placement
            {
                Translation = new Double3(position.x, position.y, position.z),
                Rotation = world.Rotation,
                Scale = world.Scale,
            };
            return true;
        }

        public void Detach()
        {
            if (animator != null && cullingMode != null) animator.cullingMode = cullingMode.Value;
            cullingMode = null;
        }

        private static BoneTransform Pack(Vector3 position, Quaternion rotation, Vector3 scale) => new BoneTransform
        {
            Translation = new Float3(position.x, position.y, position.z),
            Rotation = new Float4(rotation.x, rotation.y, rotation.z, rotation.w),
            Scale = new Float3(scale.x, scale.y, scale.z),
        };

        private static BoneTransform Local(Transform bone) => Pack(bone.localPosition, bone.localRotation, bone.localScale);

        private static BoneTransform? Split(Matrix4x4 matrix) =>
            matrix.ValidTRS() ? Pack(matrix.MultiplyPoint3x4(Vector3.zero), matrix.rotation, matrix.lossyScale) : null;

        /// <summary>The rest pose is the bind pose, which does not depend on when recording began.</summary>
        private void AddBones(SubjectDescription description)
        {
            var wanted = new HashSet<Transform>();
            var bound = new Dictionary<Transform, Matrix4x4>();
            foreach (var skin in skins)
            {
                Transform?[] bones = skin.Renderer.bones;
                Matrix4x4[] bindPoses = skin.Mesh.bindposes;
                for (int i = 0; i < Math.Min(bones.Length, bindPoses.Length); i++)
                {
                    Transform? bone = bones[i];
                    if (bone == null) continue;
                    bound.TryAdd(bone, skin.Renderer.transform.localToWorldMatrix * bindPoses[i].inverse);
                    while (bone != null && wanted.Add(bone)) bone = bone.parent;
                }
            }
            var pending = new Stack<(Transform Bone, int Parent, Matrix4x4 ParentRest)>();
            void AddChildren(Transform parent, int index, Matrix4x4 rest)
            {
                for (int i = parent.childCount - 1; i >= 0; i--) pending.Push((parent.GetChild(i), index, rest));
            }
            AddChildren(root, -1, root.localToWorldMatrix);
            while (pending.Count > 0)
            {
                (Transform bone, int parent, Matrix4x4 parentRest) = pending.Pop();
                if (selection == BoneSelection.Skinned && !wanted.Contains(bone)) continue;
                bool isBound = bound.TryGetValue(bone, out Matrix4x4 rest);
                if (!isBound) rest = parentRest * Matrix4x4.TRS(bone.localPosition, bone.localRotation, bone.localScale);
                BoneTransform local = (isBound ? Split(parentRest.inverse * rest) : null) ?? Local(bone);
                joints.Add((bone, parent < 0 ? root : joints[parent].Bone));
                AddChildren(bone, description.AddBone(bone.name, parent, local), rest);
            }
        }
    }
}
