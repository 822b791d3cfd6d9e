#include "PosetapeRecorderComponent.h"

#include "Animation/AnimInstance.h"
#include "Animation/Skeleton.h"
#include "Components/SkeletalMeshComponent.h"
#include "Engine/SkeletalMesh.h"
#include "Engine/World.h"
#include "EngineFree/Performer.h"
#include "GameFramework/Actor.h"
#include "Misc/App.h"
#include "Misc/EngineVersion.h"
#include "Misc/Paths.h"
#include "PosetapeMeshHold.h"
#include "PosetapeModule.h"
#include "PosetapeRuntime.h"

static_assert(sizeof(FTransform) == sizeof(Posetape::FRawTransform), "Poses are read straight from 96-byte FTransforms");
static_assert(static_cast<int>(EPosetapeFinalizer::Daemon) == POSETAPE_FINALIZER_DAEMON &&
	static_cast<int>(EPosetapeFinalizer::Game) == POSETAPE_FINALIZER_GAME, "The enum is passed on as a number");

struct FPosetapeSession
{
	explicit FPosetapeSession(std::shared_ptr<Posetape::FSharedTake> Take) : Performer(std::move(Take)) {}

	void Hold(USkeletalMeshComponent* Component)
	{
		if (Component == nullptr)
		{
			MeshHold.reset();
		}
		else if (!MeshHold || !MeshHold->IsOn(Component))
		{
			MeshHold = FPosetapeMeshHold::For(*Component);
		}
	}

	Posetape::FPerformer Performer;
	std::shared_ptr<FPosetapeMeshHold> MeshHold;
};

namespace Posetape
{

static std::string Utf8(const FString& Text)
{
	return std::string(TCHAR_TO_UTF8(*Text));
}

static FRawTransform Raw(const FTransform& Transform)
{
	const FQuat Q = Transform.GetRotation();
	const FVector T = Transform.GetTranslation(), S = Transform.GetScale3D();
	return {{Q.X, Q.Y, Q.Z, Q.W}, {T.X, T.Y, T.Z, 0}, {S.X, S.Y, S.Z, 0}};
}

static FTakeTimecode CurrentTimecode()
{
	if (!FApp::GetCurrentFrameTime().IsSet())
	{
		return {};
	}
	const FTimecode Now = FApp::GetTimecode();
	const FFrameRate Rate = FApp::GetTimecodeFrameRate();
	const auto Count = [](int32 Value) { return static_cast<uint32_t>(FMath::Max(Value, 0)); };
	return {Count(Now.Hours), Count(Now.Minutes), Count(Now.Seconds), Count(Now.Frames),
		{Count(Rate.Numerator), Count(Rate.Denominator)}, Now.bDropFrameFormat};
}

// The mesh's own raw bones: the USkeleton may list more, and virtual bones are not the mesh's.
static FSubjectDescription Describe(const FString& Name, const USkeletalMesh& Asset)
{
	FSubjectDescription Description;
	Description.Name = Utf8(Name);
	Description.MeshPath = Utf8(Asset.GetPathName());
	Description.SkeletonPath = Asset.GetSkeleton() != nullptr ? Utf8(Asset.GetSkeleton()->GetPathName()) : std::string();
	const FReferenceSkeleton& Bones = Asset.GetRefSkeleton();
	for (int32 Bone = 0; Bone < Bones.GetRawBoneNum(); ++Bone)
	{
		Description.BoneNames.push_back(Utf8(Bones.GetRawRefBoneInfo()[Bone].Name.ToString()));
		Description.Parents.push_back(Bones.GetRawRefBoneInfo()[Bone].ParentIndex);
		Description.Rest.push_back(Narrowed(Raw(Bones.GetRawRefBonePose()[Bone])));
	}
	return Description;
}

static void RecordCurves(FPerformer& Performer, const TMap<FName, float>& Curves)
{
	for (const auto& Curve : Curves)
	{
		const uint64_t Entry = Curve.Key.GetComparisonIndex().ToUnstableInt();
		Performer.SetCurve(Entry << 32 | static_cast<uint32_t>(Curve.Key.GetNumber()), Curve.Value,
			[&] { return Utf8(Curve.Key.ToString()); });
	}
}

static void RecordNotifies(FPerformer& Performer, const UAnimInstance& Animation)
{
	for (const FAnimNotifyEventReference& Reference : Animation.NotifyQueue.AnimNotifies)
	{
		if (const FAnimNotifyEvent* Event = Reference.GetNotify())
		{
			Performer.Notify(Event, Event->NotifyStateClass != nullptr, Event->GetDuration(),
				[&] { return Utf8(Event->NotifyName.ToString()); });
		}
	}
}

} // namespace Posetape

UPosetapeRecorderComponent::UPosetapeRecorderComponent()
{
	PrimaryComponentTick.bCanEverTick = true;
	// After animation and physics have both written the pose.
	PrimaryComponentTick.TickGroup = TG_PostUpdateWork;
}

void UPosetapeRecorderComponent::StartRecording()
{
	if (Session.IsValid() || GetOwner() == nullptr || GetWorld() == nullptr)
	{
		return;
	}
	if (!Posetape::IsLibraryLoaded())
	{
		OnTakeFinished.Broadcast(FString(), TEXT("libposetape could not be loaded; package the plug-in for this platform"));
		return;
	}
	Posetape::FTakeSettings Settings;
	Settings.Name = Posetape::Utf8(TakeName.IsEmpty() ? GetOwner()->GetName() : TakeName);
	Settings.Source = "Unreal Engine " + Posetape::Utf8(FEngineVersion::Current().ToString());
	Settings.Slate = Posetape::Utf8(Slate);
	Settings.Folder = Posetape::Utf8(FPaths::ConvertRelativePathToFull(Posetape::DefaultFolder(), OutputFolder));
	Settings.TakeNumber = static_cast<uint32_t>(FMath::Max(TakeNumber, 0));
	Settings.Finalizer = static_cast<uint32_t>(Finalizer);
	Settings.RingBytes = static_cast<uint64_t>(FMath::Max(RingMebibytes, 1)) << 20;
	Settings.World = GetWorld()->GetUniqueID();

	const TWeakObjectPtr<UPosetapeRecorderComponent> Self(this);
	const auto OnFinished = [Self](const std::string& InFile, const std::string& InError) {
		const FString File(UTF8_TO_TCHAR(InFile.c_str())), Error(UTF8_TO_TCHAR(InError.c_str()));
		UE_CLOG(Error.IsEmpty(), LogPosetape, Display, TEXT("Recorded %s"), *File);
		UE_CLOG(!Error.IsEmpty(), LogPosetape, Error, TEXT("%s"), *Error);
		// When the game quits, this runs after the object system is gone.
		if (UPosetapeRecorderComponent* Recorder = UObjectInitialized() ? Self.Get() : nullptr)
		{
			if (Recorder->Session.IsValid() && Recorder->Session->Performer.Take().HasFailed())
			{
				Recorder->StopRecording();
			}
			--Recorder->UnfinishedTakes;
			Recorder->OnTakeFinished.Broadcast(File, Error);
		}
	};
	++UnfinishedTakes;
	Session = MakeShared<FPosetapeSession>(Posetape::AllTakes().Join(Settings, OnFinished));
	Session->Hold(FindMesh());
}

void UPosetapeRecorderComponent::StopRecording()
{
	Session.Reset();
}

void UPosetapeRecorderComponent::AddMarker(const FString& Name, float Duration, const FString& Text)
{
	if (Session.IsValid())
	{
		Session->Performer.Marker(Posetape::Utf8(Name), Duration, Posetape::Utf8(Text));
	}
}

void UPosetapeRecorderComponent::AddCut()
{
	if (Session.IsValid())
	{
		Session->Performer.Cut();
	}
}

FPosetapeStatus UPosetapeRecorderComponent::GetStatus() const
{
	FPosetapeStatus Status;
	if (!Session.IsValid())
	{
		Status.State = UnfinishedTakes > 0 ? EPosetapeState::Finishing : EPosetapeState::Idle;
		return Status;
	}
	Posetape::FSharedTake& Take = Session->Performer.Take();
	const posetape_take_status Now = Take.Status();
	Status.State = Session->Performer.HasSubject() ? EPosetapeState::Recording : EPosetapeState::WaitingForMesh;
	Status.bHasConsumer = Now.has_consumer != 0;
	Status.RingFill = static_cast<float>(Now.ring_fill);
	Status.DroppedPoses = static_cast<int64>(Now.dropped);
	Status.Problem = UTF8_TO_TCHAR(Take.Problem().c_str());
	return Status;
}

void UPosetapeRecorderComponent::BeginPlay()
{
	Super::BeginPlay();
	if (bRecordOnBeginPlay)
	{
		StartRecording();
	}
}

void UPosetapeRecorderComponent::EndPlay(const EEndPlayReason::Type EndPlayReason)
{
	StopRecording();
	Super::EndPlay(EndPlayReason);
}

void UPosetapeRecorderComponent::OnComponentDestroyed(bool bDestroyingHierarchy)
{
	StopRecording();
	Super::OnComponentDestroyed(bDestroyingHierarchy);
}

USkeletalMeshComponent* UPosetapeRecorderComponent::FindMesh() const
{
	USkeletalMeshComponent* Found = IsValid(Mesh) ? Mesh.Get() : GetOwner()->FindComponentByClass<USkeletalMeshComponent>();
	if (Found != nullptr && Found->LeaderPoseComponent.IsValid())
	{
		Found = Cast<USkeletalMeshComponent>(Found->LeaderPoseComponent.Get());
	}
	return Found;
}

void UPosetapeRecorderComponent::TickComponent(float DeltaTime, ELevelTick TickType, FActorComponentTickFunction* ThisTickFunction)
{
	Super::TickComponent(DeltaTime, TickType, ThisTickFunction);
	if (!Session.IsValid())
	{
		return;
	}
	// Looked up on every tick, since the component and its mesh may come, go or be swapped.
	USkeletalMeshComponent* Component = FindMesh();
	Session->Hold(Component);
	const USkeletalMesh* Asset = Component != nullptr ? Component->GetSkeletalMeshAsset() : nullptr;

	Posetape::FEngineFrame Frame;
	Frame.Time = GetWorld()->GetTimeSeconds();
	Frame.Number = GFrameCounter;
	if (Asset != nullptr)
	{
		const TArray<FTransform>& Pose = Component->GetComponentSpaceTransforms();
		Frame.Timecode = Posetape::CurrentTimecode();
		Frame.Mesh = static_cast<uint64_t>(Component->GetUniqueID()) << 32 | Asset->GetUniqueID();
		Frame.BoneCount = static_cast<uint32_t>(Asset->GetRefSkeleton().GetRawBoneNum());
		Frame.Pose = reinterpret_cast<const Posetape::FRawTransform*>(Pose.GetData());
		Frame.PoseCount = static_cast<uint32_t>(Pose.Num());
		Frame.Placement = Posetape::Raw(Component->GetComponentTransform());
	}
	Posetape::FPerformer& Performer = Session->Performer;
	const auto Describe = [&] { return Posetape::Describe(SubjectName.IsEmpty() ? GetOwner()->GetName() : SubjectName, *Asset); };
	if (!Performer.BeginPose(Frame, Describe) || Asset == nullptr)
	{
		return;
	}
	if (const UAnimInstance* Animation = Component->GetAnimInstance())
	{
		Posetape::RecordCurves(Performer, Animation->GetAnimationCurveList(EAnimCurveType::AttributeCurve));
		Posetape::RecordNotifies(Performer, *Animation);
	}
	// Set by hand, these override the animation's.
	Posetape::RecordCurves(Performer, Component->GetMorphTargetCurves());
	Performer.EndPose();
}
