#pragma once

#include "Animation/AnimNotifies/AnimNotifyState.h"
#include "CoreMinimal.h"

#include "PosetapeNotifyState.generated.h"

/** An imported marker that has a duration. It only shows where the range was. */
UCLASS(meta = (DisplayName = "Posetape Range"))
class POSETAPERUNTIME_API UPosetapeNotifyState : public UAnimNotifyState
{
	GENERATED_BODY()

public:
	UPROPERTY(EditAnywhere, BlueprintReadOnly, Category = "Posetape")
	FString MarkerName;

	FString GetNotifyName_Implementation() const override { return MarkerName; }
};
