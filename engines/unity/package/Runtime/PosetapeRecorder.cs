#nullable enable
using System;
using System.Collections.Generic;
using System.IO;
using UnityEngine;
using UnityEngine.Events;

namespace Posetape
{
    /// <summary>Records one or many characters into a .ptape file. Use it from the main thread.</summary>
    [AddComponentMenu("Animation/Posetape Recorder")]
    // After other scripts' LateUpdate, where IK and look-at usually run.
    [DefaultExecutionOrder(32000)]
    public sealed class PosetapeRecorder : MonoBehaviour
    {
        [SerializeField, Tooltip("The objects that hold the Animators. If there is none, this object is recorded.")]
        private List<Entry> characters = new();

        [SerializeField, Tooltip("Start a take whenever this component is enabled.")]
        private bool recordOnEnable = true;

        [SerializeField, Tooltip("The file's name is made from it. Empty means this object's name.")]
        private string takeName = "";

        [SerializeField, Tooltip("Where the game writes files. A relative folder is in the persistent data path.")]
        private string folder = "takes";

        [SerializeField, Tooltip("Who writes the file. Auto is a daemon if one is running, and otherwise the game.")]
        private Finalizer finalizer;

        [SerializeField, Tooltip("The rate that the game means to run at. With 0 it is measured.")]
        private int frameRate;

        [SerializeField, Tooltip("With 0 the ring suits the characters that are listed when the take starts.")]
        private int ringMegabytes;

        [SerializeField]
        private UnityEvent<string> finished = new();

        [SerializeField]
        private UnityEvent<string> failed = new();

        [NonSerialized]
        private readonly Dictionary<Transform, Character> sources = new();

        [NonSerialized]
        private Recording? recording;

        [NonSerialized]
        private bool isStartDue, isRecordingItself;

        public bool RecordOnEnable { get => recordOnEnable; set => recordOnEnable = value; }

        public string TakeName { get => takeName; set => takeName = value; }

        public string Folder { get => folder; set => folder = value; }

        public Finalizer Finalizer { get => finalizer; set => finalizer = value; }

        public int FrameRate { get => frameRate; set => frameRate = value; }

        public int RingMegabytes { get => ringMegabytes; set => ringMegabytes = value; }

        /// <summary>Raised on the main thread with the file's path, even if this has been destroyed.</summary>
        public UnityEvent<string> Finished => finished;

        /// <summary>Raised on the main thread with the reason why a take has no file.</summary>
        public UnityEvent<string> Failed => failed;

        /// <summary>Whether a take has been started and not stopped.</summary>
        public bool IsRecording => recording?.State is RecorderState.Opening or RecorderState.Recording;

        /// <summary>How the latest take is doing.</summary>
        public RecorderStatus Status => recording?.GetStatus() ?? default;

        private Recording? Active => IsRecording ? recording : null;

        /// <summary>Starts a take, unless one is running. It opens in the background, and never blocks.</summary>
        public void StartRecording()
        {
            if (IsRecording) return;
            // Unlike isActiveAndEnabled, this already holds in another script's Awake.
            if (!enabled || !gameObject.activeInHierarchy)
            {
                Warn("the recorder is disabled, so it cannot start; enable it and its object first");
                return;
            }
            var settings = new TakeSettings
            {
                Name = string.IsNullOrEmpty(takeName) ? name : takeName,
                Source = "Unity " + Application.unityVersion,
                Folder = Path.Combine(Application.persistentDataPath, folder ?? ""),
                Finalizer = finalizer,
                FrameRate = frameRate > 0 ? frameRate : Time.captureFramerate,
                ExpectedSubjects = characters.Count,
                RingBytes = (long)ringMegabytes << 20,
            };
            isStartDue = false;
            sources.Clear();
            recording = new Recording(settings, Warn);
            foreach (Entry entry in characters) Join(entry.Root, entry.Bones);
            isRecordingItself = characters.Count == 0;
            if (isRecordingItself) Join(transform, BoneSelection.Skinned);
            Report(recording);
        }

        /// <summary>Ends the take. <see cref="Finished"/> follows when its file is sealed.</summary>
        public void StopRecording()
        {
            isStartDue = false;
            recording?.Stop();
            sources.Clear();
        }

        /// <summary>Adds a character, before or during a take. It joins once it has a skeleton.</summary>
        public void Add(Transform character, BoneSelection bones = BoneSelection.Skinned)
        {
            if (character == null) throw new ArgumentNullException(nameof(character));
            Forget(entry => entry.Root == null);
            if (characters.Exists(entry => entry.Root == character)) return;
            // An object that has no skin, or that holds this character, is only a manager of others.
            bool isManager = character.IsChildOf(transform) || GetComponentInChildren<SkinnedMeshRenderer>() == null;
            if (isRecordingItself && isManager && character != transform) Remove(transform);
            isRecordingItself = false;
            characters.Add(new Entry(character, bones));
            Join(character, bones);
        }

        /// <summary>Takes a character out. Its poses stay in the take.</summary>
        public void Remove(Transform character)
        {
            if (sources.Remove(character, out Character? source)) Active?.Remove(source);
            Forget(entry => ReferenceEquals(entry.Root, character));
        }

        /// <summary>Adds a named event to this frame, for the whole take.</summary>
        public void Mark(string marker) => Mark(marker, null);

        /// <summary>
        /// Adds a named event to this frame, for one character or with null for the whole take. Returns
        /// false if nothing is being recorded, or that character is not.
        /// </summary>
        public bool Mark(string marker, Transform? character, double duration = 0, string text = "")
        {
            StartIfDue();
            return TryFind(character, out Character? source) && Active?.Mark(source, marker ?? "", duration, text ?? "") == true;
        }

        /// <summary>Marks a jump for everyone, so that nothing blends into this frame.</summary>
        public void Cut() => Cut(null);

        /// <summary>Marks a jump, such as a teleport, for one character.</summary>
        public void Cut(Transform? character)
        {
            if (TryFind(character, out Character? source)) Active?.Cut(source);
        }

        [RuntimeInitializeOnLoadMethod(RuntimeInitializeLoadType.SubsystemRegistration)]
        private static void FinishOnQuit()
        {
            // With domain reload turned off, the last run's handler is still there.
            Application.quitting -= FinishAll;
            Application.quitting += FinishAll;
        }

        private static void FinishAll() => BackgroundTake.FinishAll();

        private static void Warn(string message) => Debug.LogWarning("posetape: " + message);

        private void OnEnable()
        {
            // A script that adds this component gets the rest of the frame to set it up.
            isStartDue = true;
        }

        private void OnDisable() => StopRecording();

        private void LateUpdate()
        {
            StartIfDue();
            recording?.Capture(Time.timeAsDouble, Time.frameCount);
        }

        private void StartIfDue()
        {
            if (isStartDue && recordOnEnable) StartRecording();
            isStartDue = false;
        }

        private bool TryFind(Transform? character, out Character? source)
        {
            source = null;
            return character is null || sources.TryGetValue(character, out source);
        }

        private void Forget(Predicate<Entry> isGone)
        {
            foreach (Entry entry in characters)
            {
                if (isGone(entry) && entry.Root is Transform root) sources.Remove(root);
            }
            characters.RemoveAll(isGone);
        }

        private void Join(Transform? root, BoneSelection bones)
        {
            if (root == null || sources.ContainsKey(root) || !(Active is Recording active)) return;
            var source = new Character(root, bones);
            sources.Add(root, source);
            active.Add(source);
        }

        private async void Report(Recording take)
        {
            string? file;
            try
            {
                file = await take.File;
            }
            catch (PosetapeException error)
            {
                Debug.LogError("posetape: " + error.Message);
                failed.Invoke(error.Message);
                return;
            }
            if (file == null) return;
            Debug.Log("posetape: saved " + file);
            finished.Invoke(file);
        }

        [Serializable]
        private sealed class Entry
        {
            [SerializeField]
            private Transform? root;

            [SerializeField]
            private BoneSelection bones;

            public Entry(Transform root, BoneSelection bones) => (this.root, this.bones) = (root, bones);

            public Transform? Root => root;

            public BoneSelection Bones => bones;
        }
    }
}
