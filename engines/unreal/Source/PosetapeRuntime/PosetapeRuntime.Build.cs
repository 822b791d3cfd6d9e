using UnrealBuildTool;

public class PosetapeRuntime : ModuleRules
{
	public PosetapeRuntime(ReadOnlyTargetRules Target) : base(Target)
	{
		PCHUsage = PCHUsageMode.UseExplicitOrSharedPCHs;
		PublicDependencyModuleNames.AddRange(new[] { "Core", "CoreUObject", "Engine" });
		PrivateDependencyModuleNames.AddRange(new[] { "PosetapeLibrary", "Projects" });
	}
}
