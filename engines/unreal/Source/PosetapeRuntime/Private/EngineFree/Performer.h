// One recorder's part in a take: which subject it is now, its curves and its notifies.
#pragma once

#include "SharedTake.h"

#include <algorithm>
#include <optional>
#include <unordered_map>

namespace Posetape
{

// What the engine has on one tick.
struct FEngineFrame
{
	double Time = 0;
	uint64_t Number = 0;
	FTakeTimecode Timecode;
	// Changes when the mesh is swapped.
	uint64_t Mesh = 0;
	// The mesh's real bones, or zero if there is no mesh.
	uint32_t BoneCount = 0;
	// In component space. Virtual bones may follow the real ones.
	const FRawTransform* Pose = nullptr;
	uint32_t PoseCount = 0;
	FRawTransform Placement = {{0, 0, 0, 1}, {0, 0, 0, 0}, {1, 1, 1, 0}};
};

// On each tick: BeginPose, and if it returns true, SetCurve and Notify for all there are, then EndPose.
// Names and descriptions are asked for through callables, and only when they are new.
class FPerformer
{
public:
	explicit FPerformer(std::shared_ptr<FSharedTake> InTake) : SharedTake(std::move(InTake)) {}
	FPerformer(const FPerformer&) = delete;
	FPerformer& operator=(const FPerformer&) = delete;

	~FPerformer()
	{
		EndSubject();
		SharedTake->Leave();
	}

	FSharedTake& Take() const { return *SharedTake; }
	bool HasSubject() const { return Subject.has_value(); }

	// The subject is declared on the first tick that has a whole pose, so the recorder may start
	// before or after its mesh is ready.
	template <typename FDescribe> bool BeginPose(const FEngineFrame& InFrame, FDescribe&& Describe)
	{
		if (InFrame.Mesh != Frame.Mesh || InFrame.BoneCount != Frame.BoneCount)
		{
			EndSubject();
		}
		const bool bClockStands = Subject && InFrame.Time == Frame.Time;
		if (InFrame.BoneCount == 0 || InFrame.PoseCount < InFrame.BoneCount || bClockStands)
		{
			return false;
		}
		Frame = InFrame;
		SharedTake->BeginFrame(Frame.Time, Frame.Number, Frame.Timecode);
		if (!Subject)
		{
			Subject = SharedTake->AddSubject(Describe());
		}
		// The engine leaves out a curve that has no effect on this frame.
		std::fill(CurveValues.begin(), CurveValues.end(), 0.0f);
		NotifiesBefore.swap(NotifiesNow);
		NotifiesNow.clear();
		return true;
	}

	// If a curve is set twice, the later value holds.
	template <typename FGetName> void SetCurve(uint64_t Key, float Value, FGetName&& GetName)
	{
		const auto [Found, bIsNew] = CurveIndices.try_emplace(Key, CurveValues.size());
		if (bIsNew)
		{
			SharedTake->AddCurve(*Subject, GetName());
			CurveValues.push_back(0.0f);
		}
		CurveValues[Found->second] = Value;
	}

	// The engine lists a notify state on every frame that it is active, and a blend can list one
	// notify twice. Each becomes one marker.
	template <typename FGetName> void Notify(const void* Event, bool bIsState, double Duration, FGetName&& GetName)
	{
		const auto IsIn = [Event](const std::vector<const void*>& Events) {
			return std::find(Events.begin(), Events.end(), Event) != Events.end();
		};
		if (!IsIn(NotifiesNow) && !(bIsState && IsIn(NotifiesBefore)))
		{
			Marker(GetName(), bIsState ? Duration : 0, {});
		}
		NotifiesNow.push_back(Event);
	}

	void EndPose()
	{
		SharedTake->Push(*Subject, Frame.Pose, Frame.PoseCount, CurveValues, Frame.Placement);
		SendMarkers();
	}

	// Game code runs before the frame's pose is read, so a marker waits for that pose.
	void Marker(std::string Name, double Duration, std::string Text)
	{
		Markers.push_back({std::move(Name), std::move(Text), Duration});
	}

	void Cut()
	{
		if (Subject)
		{
			SharedTake->Cut(*Subject);
		}
	}

private:
	struct FWaitingMarker
	{
		std::string Name, Text;
		double Duration;
	};

	void SendMarkers()
	{
		for (FWaitingMarker& Waiting : Markers)
		{
			SharedTake->Marker(*Subject, std::move(Waiting.Name), Waiting.Duration, std::move(Waiting.Text));
		}
		Markers.clear();
	}

	void EndSubject()
	{
		if (Subject)
		{
			SendMarkers();
			SharedTake->RemoveSubject(*Subject);
			Subject.reset();
			CurveIndices.clear();
			CurveValues.clear();
			NotifiesNow.clear();
		}
	}

	std::shared_ptr<FSharedTake> SharedTake;
	std::optional<size_t> Subject;
	FEngineFrame Frame;
	std::unordered_map<uint64_t, size_t> CurveIndices;
	std::vector<float> CurveValues;
	std::vector<const void*> NotifiesNow, NotifiesBefore;
	std::vector<FWaitingMarker> Markers;
};

} // namespace Posetape
