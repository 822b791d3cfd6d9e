#pragma once

#include "CoreMinimal.h"
#include "Factories/Factory.h"

#include "PosetapeFactory.generated.h"

/** Imports each character in a .ptape as an Animation Sequence. */
UCLASS()
class UPosetapeFactory : public UFactory
{
	GENERATED_BODY()

public:
	UPosetapeFactory();

	UObject* FactoryCreateFile(UClass* InClass, UObject* InParent, FName InName, EObjectFlags Flags, const FString& Filename,
		const TCHAR* Parms, FFeedbackContext* Warn, bool& bOutOperationCanceled) override;
};
