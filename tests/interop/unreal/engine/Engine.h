// Stand-ins for the parts of Unreal's Engine and editor modules that the plug-in uses.
#pragma once

#include "Core.h"

struct FMeshBoneInfo { FName Name; int32 ParentIndex; };

struct FReferenceSkeleton
{
	TArray<FMeshBoneInfo> Bones;
	TArray<FTransform> Rest;
	int32 GetRawBoneNum() const { return Bones.Num(); }
	const TArray<FMeshBoneInfo>& GetRawRefBoneInfo() const { return Bones; }
	const TArray<FTransform>& GetRawRefBonePose() const { return Rest; }
};

class USkeleton : public UObject
{
public:
	FReferenceSkeleton Reference;
	std::vector<FName> MorphCurves;
	const FReferenceSkeleton& GetReferenceSkeleton() const { return Reference; }
	void AccumulateCurveMetaData(FName Name, bool, bool bMorph) { if (bMorph) MorphCurves.push_back(Name); }
};

class USkeletalMesh : public UObject
{
public:
	FReferenceSkeleton Reference;
	USkeleton* Skeleton = nullptr;
	const FReferenceSkeleton& GetRefSkeleton() const { return Reference; }
	const USkeleton* GetSkeleton() const { return Skeleton; }
	const UObject* FindMorphTarget(FName Name) const { return Name == TEXT("Smile") ? this : nullptr; }
};

class UAnimSequence;
class UAnimNotifyState : public UObject
{
public:
	virtual FString GetNotifyName_Implementation() const { return {}; }
};

struct FAnimLinkableElement
{
	float LinkedTime = 0;
	void Link(UAnimSequence*, float Time) { LinkedTime = Time; }
};

struct FAnimNotifyEvent : FAnimLinkableElement
{
	FName NotifyName;
	TObjectPtr<UAnimNotifyState> NotifyStateClass;
	FAnimLinkableElement EndLink;
	FGuid Guid;
	int32 TrackIndex = -1;
	float Duration = 0, TriggerTimeOffset = 0;
	float GetDuration() const { return Duration; }
	void SetDuration(float Seconds) { Duration = Seconds; }
};

struct FAnimNotifyEventReference
{
	const FAnimNotifyEvent* Event;
	const FAnimNotifyEvent* GetNotify() const { return Event; }
};

enum class EAnimCurveType { AttributeCurve };

class UAnimInstance : public UObject
{
public:
	struct { TArray<FAnimNotifyEventReference> AnimNotifies; } NotifyQueue;
	TMap<FName, float> Curves;
	const TMap<FName, float>& GetAnimationCurveList(EAnimCurveType) const { return Curves; }
};

class UWorld : public UObject
{
public:
	double TimeSeconds = 0;
	double GetTimeSeconds() const { return TimeSeconds; }
};

class AActor : public UObject
{
public:
	template <typename T> T* FindComponentByClass() const
	{
		for (const auto& Object : All)
		{
			if (Object->Outer == this && IsValid(Cast<T>(Object.get()))) return Cast<T>(Object.get());
		}
		return nullptr;
	}
};

enum ETickingGroup { TG_PrePhysics, TG_PostUpdateWork };
enum ELevelTick { LEVELTICK_All };
namespace EEndPlayReason { enum Type { Destroyed }; }
struct FActorComponentTickFunction { bool bCanEverTick = false; ETickingGroup TickGroup = TG_PrePhysics; };

class UActorComponent : public UObject
{
public:
	using Super = UActorComponent;
	FActorComponentTickFunction PrimaryComponentTick;
	AActor* GetOwner() const { return Cast<AActor>(Outer); }
	UWorld* GetWorld() const { return Cast<UWorld>(Outer->Outer); }
	virtual void BeginPlay() {}
	virtual void EndPlay(EEndPlayReason::Type) {}
	virtual void OnComponentDestroyed(bool) {}
	virtual void TickComponent(float, ELevelTick, FActorComponentTickFunction*) {}
};

enum class EVisibilityBasedAnimTickOption : uint8 { AlwaysTickPoseAndRefreshBones, OnlyTickPoseWhenRendered };

class USkinnedMeshComponent : public UActorComponent
{
public:
	TArray<FTransform> Pose;
	FTransform ToWorld;
	int32 ForcedLodModel = 0;
	uint8 bEnableUpdateRateOptimizations = true;
	EVisibilityBasedAnimTickOption VisibilityBasedAnimTickOption = EVisibilityBasedAnimTickOption::OnlyTickPoseWhenRendered;
	TWeakObjectPtr<USkinnedMeshComponent> LeaderPoseComponent;
	const TArray<FTransform>& GetComponentSpaceTransforms() const { return Pose; }
	const FTransform& GetComponentTransform() const { return ToWorld; }
	int32 GetForcedLOD() const { return ForcedLodModel; }
	void SetForcedLOD(int32 LOD) { ForcedLodModel = LOD; }
};

class USkeletalMeshComponent : public USkinnedMeshComponent
{
public:
	USkeletalMesh* Asset = nullptr;
	UAnimInstance* Animation = nullptr;
	TMap<FName, float> Morphs;
	USkeletalMesh* GetSkeletalMeshAsset() const { return Asset; }
	UAnimInstance* GetAnimInstance() const { return Animation; }
	const TMap<FName, float>& GetMorphTargetCurves() const { return Morphs; }
};

enum class ERawCurveTrackTypes { RCT_Float };
enum ERichCurveInterpMode { RCIM_Cubic, RCIM_Linear };
enum EAnimAssetCurveFlags { AACF_Editable = 4 };
namespace ERootMotionRootLock { enum Type { Zero, RefPose }; }
namespace EAnimEventTriggerOffsets { enum Type { NoOffset }; }
inline float GetTriggerTimeOffsetForType(EAnimEventTriggerOffsets::Type) { return 0; }

struct FRichCurveKey
{
	FRichCurveKey(float InTime, float InValue) : Time(InTime), Value(InValue) {}
	float Time, Value;
	ERichCurveInterpMode InterpMode = RCIM_Cubic;
};

struct FAnimationCurveIdentifier
{
	FAnimationCurveIdentifier(FName Name, ERawCurveTrackTypes) : CurveName(Name) {}
	FName CurveName;
};

// Refuses what the real one is documented to refuse, and anything outside a bracket or out of order.
class IAnimationDataController
{
public:
	struct FScopedBracket
	{
		IAnimationDataController& Controller;
		FScopedBracket(IAnimationDataController& In, const FText&, bool) : Controller(In) { ++Controller.Depth; }
		~FScopedBracket() { --Controller.Depth; }
	};

	struct FTrack { TArray<FVector3f> Positions; TArray<FQuat4f> Rotations; TArray<FVector3f> Scales; };

	std::map<std::string, FTrack> Tracks;
	std::map<std::string, TArray<FRichCurveKey>> Curves;
	FFrameRate Rate = {0, 1};
	int32 Depth = 0, Frames = 0;
	bool bInitialized = false, bPopulated = false;
	static inline std::vector<std::string> RefusedCurves;

	void InitializeModel() { bInitialized = true; }
	void SetFrameRate(FFrameRate In, bool) { if (IsEditable()) Rate = In; }
	void SetNumberOfFrames(FFrameNumber In, bool) { if (IsEditable() && Rate.Numerator > 0) Frames = In.Value; }
	bool AddBoneCurve(FName Name, bool) { return IsEditable() && Tracks.try_emplace(Narrow(Name.ToString())).second; }
	bool SetBoneTrackKeys(FName Name, const TArray<FVector3f>& T, const TArray<FQuat4f>& Q, const TArray<FVector3f>& S, bool)
	{
		Tracks.at(Narrow(Name.ToString())) = {T, Q, S};
		return IsEditable() && Frames > 0 && T.Num() == Frames + 1 && Q.Num() == T.Num() && S.Num() == T.Num();
	}
	bool AddCurve(const FAnimationCurveIdentifier& Id, int32, bool)
	{
		const std::string Name = Narrow(Id.CurveName.ToString());
		return IsEditable() && std::count(RefusedCurves.begin(), RefusedCurves.end(), Name) == 0 && Curves.try_emplace(Name).second;
	}
	bool SetCurveKeys(const FAnimationCurveIdentifier& Id, const TArray<FRichCurveKey>& Keys, bool)
	{
		Curves.at(Narrow(Id.CurveName.ToString())) = Keys;
		return IsEditable();
	}
	void NotifyPopulated() { bPopulated = IsEditable(); }

private:
	bool IsEditable() const { return Depth > 0 && bInitialized && !bPopulated; }
};

class UAnimSequence : public UObject
{
public:
	IAnimationDataController DataController;
	USkeleton* Skeleton = nullptr;
	TSoftObjectPtr<USkeletalMesh> RetargetSourceAsset;
	TArray<FAnimNotifyEvent> Notifies;
	bool bEnableRootMotion = false;
	ERootMotionRootLock::Type RootMotionRootLock = ERootMotionRootLock::Zero;

	IAnimationDataController& GetController() { return DataController; }
	void SetSkeleton(USkeleton* In) { Skeleton = In; }
	USkeleton* GetSkeleton() const { return Skeleton; }
	void SetRetargetSourceAsset(USkeletalMesh* Mesh) { RetargetSourceAsset = Mesh; }
	void UpdateRetargetSourceAssetData() {}
	void SetPreviewMesh(USkeletalMesh*) {}
	EAnimEventTriggerOffsets::Type CalculateOffsetForNotify(float) const { return EAnimEventTriggerOffsets::NoOffset; }
	void InitializeNotifyTrack() {}
	void RefreshCacheData() {}
};

class UDeveloperSettings : public UObject {};
struct FAssetRegistryModule { static void AssetCreated(UObject* Asset) { Asset->bRegistered = true; } };
namespace ObjectTools { inline FString SanitizeObjectName(const FString& Name) { return Name; } }

class UFactory : public UObject
{
public:
	UClass* SupportedClass = nullptr;
	bool bCreateNew = true, bEditorImport = false;
	TArray<FString> Formats;
	TArray<UObject*> AdditionalImportedObjects;
	virtual UObject* FactoryCreateFile(UClass*, UObject*, FName, EObjectFlags, const FString&, const TCHAR*, FFeedbackContext*, bool&) = 0;
};
