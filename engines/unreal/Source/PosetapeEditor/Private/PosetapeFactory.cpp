#include "PosetapeFactory.h"

#include "Animation/AnimData/CurveIdentifier.h"
#include "Animation/AnimData/IAnimationDataController.h"
#include "Animation/AnimSequence.h"
#include "Animation/Skeleton.h"
#include "AssetRegistry/AssetRegistryModule.h"
#include "Engine/SkeletalMesh.h"
#include "EngineFree/Clip.h"
#include "Misc/EngineVersionComparison.h"
#include "Misc/FeedbackContext.h"
#include "Misc/PackageName.h"
#include "Misc/Paths.h"
#include "ObjectTools.h"
#include "PosetapeImportSettings.h"
#include "PosetapeNotifyState.h"
#include "PosetapeRuntime.h"
#include "UObject/Package.h"

static_assert(sizeof(FVector3f) == 12 && sizeof(FQuat4f) == 16, "Tracks are baked straight into arrays of these");

namespace Posetape
{

// An import is not undone step by step.
constexpr bool bTransact = false;

static FString Wide(const std::string& Text)
{
	return FString(UTF8_TO_TCHAR(Text.c_str()));
}

// A longer FName is a fatal error.
static FName NameOf(const std::string& Text)
{
	return FName(*Wide(Text).Left(NAME_SIZE - 1));
}

template <typename TAsset> static TAsset* LoadRecorded(const std::string& Path)
{
	const bool bMayExist = !Path.empty() && Path.size() < NAME_SIZE && FPackageName::IsValidObjectPath(Wide(Path));
	return bMayExist ? LoadObject<TAsset>(nullptr, *Wide(Path)) : nullptr;
}

static FBoneList BonesOf(const USkeleton& Skeleton)
{
	FBoneList Bones;
	for (const FMeshBoneInfo& Bone : Skeleton.GetReferenceSkeleton().GetRawRefBoneInfo())
	{
		Bones.Names.emplace_back(TCHAR_TO_UTF8(*Bone.Name.ToString()));
		Bones.Parents.push_back(Bone.ParentIndex);
	}
	return Bones;
}

// Returns what the controller refused, if anything.
static FString WriteTracks(UAnimSequence& Sequence, const FClip& Clip, const FBoneMatch& Match)
{
	IAnimationDataController& Controller = Sequence.GetController();
	const IAnimationDataController::FScopedBracket Bracket(Controller, NSLOCTEXT("Posetape", "Import", "Import a take"), bTransact);
	const int32 Keys = static_cast<int32>(Clip.KeyCount);
	Controller.InitializeModel();
	Controller.SetFrameRate(FFrameRate(Clip.Rate.numerator, Clip.Rate.denominator), bTransact);
	Controller.SetNumberOfFrames(FFrameNumber(Keys - 1), bTransact);

	TArray<FVector3f> Positions, Scales;
	TArray<FQuat4f> Rotations;
	Positions.SetNumUninitialized(Keys);
	Rotations.SetNumUninitialized(Keys);
	Scales.SetNumUninitialized(Keys);
	for (uint32_t Bone = 0; Bone < Match.Targets.size(); ++Bone)
	{
		const FName Name = Sequence.GetSkeleton()->GetReferenceSkeleton().GetRawRefBoneInfo()[Match.Targets[Bone]].Name;
		if (!Clip.GetBone(Bone, &Positions[0].X, &Rotations[0].X, &Scales[0].X) || !Controller.AddBoneCurve(Name, bTransact) ||
			!Controller.SetBoneTrackKeys(Name, Positions, Rotations, Scales, bTransact))
		{
			return FString(TEXT("the track of bone ")) + Name.ToString();
		}
	}
	for (const FClipCurve& Curve : Clip.Curves)
	{
		TArray<FRichCurveKey> CurveKeys;
		for (const auto& [Time, Value] : Curve.Keys)
		{
			CurveKeys.Add_GetRef(FRichCurveKey(Time, Value)).InterpMode = RCIM_Linear;
		}
		const FAnimationCurveIdentifier Id(NameOf(Curve.Name), ERawCurveTrackTypes::RCT_Float);
		if (!Controller.AddCurve(Id, AACF_Editable, bTransact) || !Controller.SetCurveKeys(Id, CurveKeys, bTransact))
		{
			return FString(TEXT("curve ")) + Wide(Curve.Name);
		}
	}
	// Without this the animation does not play.
	Controller.NotifyPopulated();
	return FString();
}

static void WriteNotifies(UAnimSequence& Sequence, const FClip& Clip)
{
	for (const FClipNotify& Notify : Clip.Notifies)
	{
		FAnimNotifyEvent& Event = Sequence.Notifies.AddDefaulted_GetRef();
		Event.NotifyName = NameOf(Notify.Name);
		Event.Guid = FGuid::NewGuid();
		Event.TrackIndex = 0;
		Event.Link(&Sequence, Notify.Time);
		// Without an offset, a notify on the first or last key never fires.
		Event.TriggerTimeOffset = GetTriggerTimeOffsetForType(Sequence.CalculateOffsetForNotify(Notify.Time));
		if (Notify.Duration > 0)
		{
			UPosetapeNotifyState* State = NewObject<UPosetapeNotifyState>(&Sequence, NAME_None, RF_Transactional);
			State->MarkerName = Wide(Notify.Name);
			Event.NotifyStateClass = State;
			Event.SetDuration(Notify.Duration);
			Event.EndLink.Link(&Sequence, Notify.Time + Notify.Duration);
		}
	}
	Sequence.InitializeNotifyTrack();
	Sequence.RefreshCacheData();
}

static void AttachToMesh(UAnimSequence& Sequence, const FClip& Clip)
{
	USkeletalMesh* Mesh = LoadRecorded<USkeletalMesh>(Clip.MeshPath);
	if (Mesh == nullptr || Mesh->GetSkeleton() != Sequence.GetSkeleton())
	{
		return;
	}
	// The keys have this mesh's proportions, which may not be the skeleton's.
#if UE_VERSION_OLDER_THAN(5, 5, 0)
	Sequence.RetargetSourceAsset = Mesh;
#else
	Sequence.SetRetargetSourceAsset(Mesh);
	Sequence.UpdateRetargetSourceAssetData();
#endif
	Sequence.SetPreviewMesh(Mesh);
	for (const FClipCurve& Curve : Clip.Curves)
	{
		if (Mesh->FindMorphTarget(NameOf(Curve.Name)) != nullptr)
		{
			Sequence.GetSkeleton()->AccumulateCurveMetaData(NameOf(Curve.Name), false, true);
		}
	}
}

// `Create` is called only once the skeleton is known to fit. On failure, this sets `Error`.
template <typename FCreate> static UAnimSequence* ImportSubject(const FClipFile& File, uint32_t Subject, FCreate&& Create, FString& Error)
{
	const UPosetapeImportSettings& Settings = *GetDefault<UPosetapeImportSettings>();
	FClip Clip;
	if (!File.Load(Subject, {static_cast<uint32_t>(FMath::Max(Settings.FrameRate, 0)), Settings.bRootMotion}, Clip))
	{
		Error = Wide(posetape_last_error());
		return nullptr;
	}
	USkeleton* Skeleton = Settings.Skeleton.IsNull() ? LoadRecorded<USkeleton>(Clip.SkeletonPath) : Settings.Skeleton.LoadSynchronous();
	const std::string Cure = ". Choose a skeleton in the Posetape Import settings.";
	if (Skeleton == nullptr)
	{
		Error = Wide("this project has no skeleton for " + Clip.Name + Cure);
		return nullptr;
	}
	const FBoneMatch Match = MatchBones(Clip.Bones, BonesOf(*Skeleton));
	if (!Match.Problem.empty())
	{
		Error = Skeleton->GetPathName() + Wide(" does not fit " + Clip.Name + ". It " + Match.Problem + Cure);
		return nullptr;
	}

	UAnimSequence* Sequence = Create(Wide(Clip.Name));
	Sequence->SetSkeleton(Skeleton);
	if (const FString Refused = WriteTracks(*Sequence, Clip, Match); !Refused.IsEmpty())
	{
		Error = Wide("for " + Clip.Name + ", the engine refused ") + Refused;
		Sequence->ClearFlags(RF_Public | RF_Standalone);
		Sequence->MarkAsGarbage();
		return nullptr;
	}
	WriteNotifies(*Sequence, Clip);
	AttachToMesh(*Sequence, Clip);
	Sequence->bEnableRootMotion = Settings.bRootMotion;
	Sequence->RootMotionRootLock = ERootMotionRootLock::RefPose;
	Sequence->PostEditChange();
	Sequence->MarkPackageDirty();
	FAssetRegistryModule::AssetCreated(Sequence);
	return Sequence;
}

// The editor asks before it replaces the asset that is named after the file, but knows nothing of
// the others, so they take names that are free.
static FString FreePackageName(const FString& Wanted)
{
	FString Name = Wanted;
	for (int32 Number = 2; FindPackage(nullptr, *Name) != nullptr || FPackageName::DoesPackageExist(Name); ++Number)
	{
		Name = Wanted + TEXT("_") + FString::FromInt(Number);
	}
	return Name;
}

} // namespace Posetape

UPosetapeFactory::UPosetapeFactory()
{
	SupportedClass = UAnimSequence::StaticClass();
	bCreateNew = false;
	bEditorImport = true;
	Formats.Add(TEXT("ptape;Posetape sequence"));
}

UObject* UPosetapeFactory::FactoryCreateFile(UClass*, UObject* InParent, FName InName, EObjectFlags Flags, const FString& Filename,
	const TCHAR*, FFeedbackContext* Warn, bool& bOutOperationCanceled)
{
	bOutOperationCanceled = false;
	AdditionalImportedObjects.Empty();
	const auto Report = [&](ELogVerbosity::Type Verbosity, const FString& Message) {
		Warn->Log(Verbosity, Filename + TEXT(": ") + Message);
	};
	if (!Posetape::IsLibraryLoaded())
	{
		Report(ELogVerbosity::Error, TEXT("libposetape could not be loaded"));
		return nullptr;
	}
	Posetape::FClipFile File;
	if (!File.Open(TCHAR_TO_UTF8(*FPaths::ConvertRelativePathToFull(Filename))))
	{
		Warn->Log(ELogVerbosity::Error, Posetape::Wide(posetape_last_error()));
		return nullptr;
	}
	if (File.Subjects().empty())
	{
		Report(ELogVerbosity::Error, TEXT("the take has no poses"));
	}
	else if (!File.Warning().empty())
	{
		Report(ELogVerbosity::Warning, Posetape::Wide(File.Warning()));
	}

	UAnimSequence* First = nullptr;
	const auto Create = [&](const FString& Subject) {
		const EObjectFlags AssetFlags = Flags | RF_Public | RF_Standalone;
		if (First == nullptr)
		{
			return NewObject<UAnimSequence>(InParent, InName, AssetFlags);
		}
		const FString Suffix = ObjectTools::SanitizeObjectName(Subject.Left(64));
		const FString Package = Posetape::FreePackageName(InParent->GetOutermost()->GetName() + TEXT("_") + Suffix);
		return NewObject<UAnimSequence>(CreatePackage(*Package), FName(*FPackageName::GetShortName(Package)), AssetFlags);
	};
	for (const uint32_t Subject : File.Subjects())
	{
		FString Error;
		UAnimSequence* Sequence = Posetape::ImportSubject(File, Subject, Create, Error);
		if (Sequence == nullptr)
		{
			Report(ELogVerbosity::Error, Error);
		}
		else if (First == nullptr)
		{
			First = Sequence;
		}
		else
		{
			AdditionalImportedObjects.Add(Sequence);
		}
	}
	return First;
}
