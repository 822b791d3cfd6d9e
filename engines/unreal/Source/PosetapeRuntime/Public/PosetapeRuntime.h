#pragma once

#include "CoreMinimal.h"

POSETAPERUNTIME_API DECLARE_LOG_CATEGORY_EXTERN(LogPosetape, Log, All);

namespace Posetape
{
/** False if libposetape could not be loaded. Calling it then would crash. */
POSETAPERUNTIME_API bool IsLibraryLoaded();
}
