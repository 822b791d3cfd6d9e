using UnityEditor;

namespace Posetape.Editor
{
    /// <summary>Closes every take before a domain reload ends the threads that would have.</summary>
    internal static class ReloadGuard
    {
        [InitializeOnLoadMethod]
        private static void Install() => AssemblyReloadEvents.beforeAssemblyReload += () => BackgroundTake.FinishAll();
    }
}
