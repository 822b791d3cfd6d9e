#pragma once

#include "Components/SkeletalMeshComponent.h"
#include "CoreMinimal.h"

#include <algorithm>
#include <memory>
#include <vector>

/** Keeps a mesh animating every bone on every frame, and then restores its settings. */
class FPosetapeMeshHold
{
public:
	/** Recorders of one mesh share a hold, or the second would save the first one's settings. */
	static std::shared_ptr<FPosetapeMeshHold> For(USkeletalMeshComponent& Component)
	{
		static std::vector<std::weak_ptr<FPosetapeMeshHold>> Holds;
		Holds.erase(std::remove_if(Holds.begin(), Holds.end(), [](const auto& Hold) { return Hold.expired(); }), Holds.end());
		for (const std::weak_ptr<FPosetapeMeshHold>& Hold : Holds)
		{
			if (Hold.lock()->IsOn(&Component))
			{
				return Hold.lock();
			}
		}
		auto Hold = std::make_shared<FPosetapeMeshHold>(Component);
		Holds.push_back(Hold);
		return Hold;
	}

	explicit FPosetapeMeshHold(USkeletalMeshComponent& Component)
		: Mesh(&Component)
		, ForcedLOD(Component.GetForcedLOD())
		, bSkipsUpdates(Component.bEnableUpdateRateOptimizations)
		, TickOption(Component.VisibilityBasedAnimTickOption)
	{
		// One means the finest level, and zero none.
		Apply(1, false, EVisibilityBasedAnimTickOption::AlwaysTickPoseAndRefreshBones);
	}

	FPosetapeMeshHold(const FPosetapeMeshHold&) = delete;
	FPosetapeMeshHold& operator=(const FPosetapeMeshHold&) = delete;
	~FPosetapeMeshHold() { Apply(ForcedLOD, bSkipsUpdates, TickOption); }

	bool IsOn(const USkeletalMeshComponent* Component) const { return Mesh.Get() == Component; }

private:
	void Apply(int32 LOD, bool bSkips, EVisibilityBasedAnimTickOption Option) const
	{
		if (USkeletalMeshComponent* Component = Mesh.Get())
		{
			Component->SetForcedLOD(LOD);
			Component->bEnableUpdateRateOptimizations = bSkips;
			Component->VisibilityBasedAnimTickOption = Option;
		}
	}

	TWeakObjectPtr<USkeletalMeshComponent> Mesh;
	int32 ForcedLOD;
	bool bSkipsUpdates;
	EVisibilityBasedAnimTickOption TickOption;
};
