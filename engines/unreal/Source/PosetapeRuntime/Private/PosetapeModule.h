#pragma once

#include "CoreMinimal.h"
#include "EngineFree/SharedTake.h"

namespace Posetape
{
/** The module polls these on every engine tick, and finishes them when it shuts down. */
FTakeList& AllTakes();

/** Saved/Posetape, which a packaged game may write to. */
FString DefaultFolder();
}
