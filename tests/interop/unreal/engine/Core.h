// Stand-ins for the parts of Unreal's Core and CoreUObject that the plug-in uses, written from the
// public API reference. They have just enough behaviour to run it.
#pragma once

#include <algorithm>
#include <codecvt>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <locale>
#include <map>
#include <memory>
#include <string>
#include <vector>

using uint8 = uint8_t;
using int32 = int32_t;
using uint32 = uint32_t;
using int64 = int64_t;
using uint64 = uint64_t;
using TCHAR = char16_t;
using FUtf16 = std::wstring_convert<std::codecvt_utf8_utf16<TCHAR>, TCHAR>;

#define TEXT(Text) u##Text
#define TCHAR_TO_UTF8(Text) FUtf16().to_bytes(Text).c_str()
#define UTF8_TO_TCHAR(Text) FUtf16().from_bytes(Text).c_str()
#define NSLOCTEXT(Space, Key, Text) FText()
#define check(Condition) static_assert(false, "a macro in Unreal")
#define verify(Condition) static_assert(false, "a macro in Unreal")
#define UCLASS(...)
#define USTRUCT(...)
#define UENUM(...)
#define UPROPERTY(...)
#define UFUNCTION(...)
#define GENERATED_BODY()
#define POSETAPERUNTIME_API
#define UE_VERSION_OLDER_THAN(Major, Minor, Patch) (ENGINE_MINOR_VERSION < (Minor))
#define DECLARE_LOG_CATEGORY_EXTERN(Name, Default, Most) extern FFeedbackContext Name
#define DEFINE_LOG_CATEGORY(Name) FFeedbackContext Name
#define UE_LOG(Category, Level, Format, Text) Category.Log(ELogVerbosity::Level, Text)
#define UE_CLOG(Condition, ...) if (Condition) UE_LOG(__VA_ARGS__)
#define IMPLEMENT_MODULE(Class, Name) IModuleInterface* Make##Name() { return new Class; }
#define DECLARE_DYNAMIC_MULTICAST_DELEGATE_TwoParams(Name, A, NameA, B, NameB) \
	struct Name { std::function<void(A, B)> Broadcast = [](A, B) {}; }

constexpr int32 NAME_SIZE = 1024;
inline uint64 GFrameCounter = 0;

class FString
{
public:
	FString() = default;
	FString(const TCHAR* Text) : Data(Text) {}
	const TCHAR* operator*() const { return Data.c_str(); }
	bool IsEmpty() const { return Data.empty(); }
	FString Left(int32 Count) const { return Data.substr(0, Count).c_str(); }
	static FString FromInt(int32 Number) { return UTF8_TO_TCHAR(std::to_string(Number)); }
	friend FString operator+(const FString& A, const FString& B) { return FString((A.Data + B.Data).c_str()); }

private:
	std::u16string Data;
};

inline std::string Narrow(const FString& Text) { return TCHAR_TO_UTF8(*Text); }
inline FString Widen(const std::string& Text) { return UTF8_TO_TCHAR(Text); }

// Compares without regard to case, and keeps its own spelling, as in the editor.
class FName
{
public:
	struct FEntry
	{
		uint32 Index;
		uint32 ToUnstableInt() const { return Index; }
	};

	FName(const TCHAR* Text = TEXT("None")) : Spelling(Text)
	{
		static std::map<std::string, uint32> Table;
		std::string Key = Narrow(Spelling);
		std::transform(Key.begin(), Key.end(), Key.begin(), [](unsigned char Letter) { return std::tolower(Letter); });
		Entry = {Table.emplace(Key, Table.size()).first->second};
	}
	FString ToString() const { return Spelling; }
	FEntry GetComparisonIndex() const { return Entry; }
	int32 GetNumber() const { return 0; }
	bool operator==(const FName& Other) const { return Entry.Index == Other.Entry.Index; }

private:
	FString Spelling;
	FEntry Entry;
};

inline const FName NAME_None;

template <typename T> class TArray : private std::vector<T>
{
public:
	using std::vector<T>::vector, std::vector<T>::begin, std::vector<T>::end;
	T& operator[](int32 Index) { return this->at(Index); }
	const T& operator[](int32 Index) const { return this->at(Index); }
	int32 Num() const { return this->size(); }
	const T* GetData() const { return this->data(); }
	void Add(const T& Item) { this->push_back(Item); }
	T& Add_GetRef(const T& Item) { return this->emplace_back(Item); }
	T& AddDefaulted_GetRef() { return this->emplace_back(); }
	void SetNumUninitialized(int32 Count) { this->resize(Count); }
	void Empty() { this->clear(); }
};

template <typename K, typename V> struct TPair { K Key; V Value; };
template <typename K, typename V> using TMap = TArray<TPair<K, V>>;

template <typename T> struct TSharedPtr
{
	std::shared_ptr<T> Pointer;
	bool IsValid() const { return Pointer != nullptr; }
	void Reset() { Pointer.reset(); }
	T* operator->() const { return Pointer.get(); }
};

template <typename T, typename A> TSharedPtr<T> MakeShared(A&& Argument) { return {std::make_shared<T>(std::forward<A>(Argument))}; }

struct FText {};
struct FGuid { static FGuid NewGuid() { return {}; } };
struct FMath { template <typename T> static T Max(T A, T B) { return std::max(A, B); } };
struct FVector { double X, Y, Z; };
struct FQuat { double X, Y, Z, W; };
struct FVector3f { float X, Y, Z; };
struct alignas(16) FQuat4f { float X, Y, Z, W; };
struct FFrameNumber { FFrameNumber(int32 Number) : Value(Number) {} int32 Value; };
struct FTimecode { int32 Hours, Minutes, Seconds, Frames; bool bDropFrameFormat; };

struct FFrameRate
{
	FFrameRate(uint32 Frames, uint32 Seconds) : Numerator(Frames), Denominator(Seconds) {}
	int32 Numerator, Denominator;
};

class alignas(16) FTransform
{
public:
	FTransform(FQuat Q = {0, 0, 0, 1}, FVector T = {}, FVector S = {1, 1, 1}) : Rotation(Q), Translation(T), Scale(S) {}
	FQuat GetRotation() const { return Rotation; }
	FVector GetTranslation() const { return Translation; }
	FVector GetScale3D() const { return Scale; }

private:
	FQuat Rotation;
	alignas(16) FVector Translation;
	alignas(16) FVector Scale;
};

namespace ELogVerbosity { enum Type { Error, Warning, Display }; }

struct FFeedbackContext
{
	std::string Text[3];
	void Log(ELogVerbosity::Type Verbosity, const FString& Line) { Text[Verbosity] += Narrow(Line) + "\n"; }
};

struct FApp
{
	struct FOptionalTime { bool IsSet() const { return GFrameCounter > 0; } };
	static FOptionalTime GetCurrentFrameTime() { return {}; }
	static FTimecode GetTimecode() { return {10, 0, int32(GFrameCounter / 60 % 60), int32(GFrameCounter % 60), false}; }
	static FFrameRate GetTimecodeFrameRate() { return {60, 1}; }
};

struct FEngineVersion
{
	static FEngineVersion Current() { return {}; }
	FString ToString() const { return TEXT("stand-in"); }
};

struct FPaths
{
	static FString ProjectSavedDir() { return TEXT("Saved"); }
	static FString Combine(const FString& A, const FString& B) { return A + TEXT("/") + B; }
	static bool DirectoryExists(const FString& Path) { return std::filesystem::is_directory(Narrow(Path)); }
	static FString ConvertRelativePathToFull(const FString& Path) { return Widen(std::filesystem::absolute(Narrow(Path))); }
	static FString ConvertRelativePathToFull(const FString& Base, const FString& Path) { return Widen(std::filesystem::path(Narrow(Base)) / Narrow(Path)); }
};

// Only declared: the code for Windows is compiled, but not run.
struct FPlatformProcess { static void* GetDllHandle(const TCHAR*); };
struct IPlugin { FString GetBaseDir() const; };
struct IPluginManager { static IPluginManager& Get(); TSharedPtr<IPlugin> FindPlugin(const FString&); };

struct FTickerDelegate
{
	std::function<bool(float)> Call;
	static FTickerDelegate CreateLambda(std::function<bool(float)> Lambda) { return {Lambda}; }
};

struct FTSTicker
{
	struct FDelegateHandle {};
	FTickerDelegate Delegate;
	static FTSTicker& GetCoreTicker() { static FTSTicker Ticker; return Ticker; }
	FDelegateHandle AddTicker(const FTickerDelegate& Added) { Delegate = Added; return {}; }
	static void RemoveTicker(FDelegateHandle) { GetCoreTicker().Delegate = {}; }
};

struct IModuleInterface
{
	virtual ~IModuleInterface() = default;
	virtual void StartupModule() {}
	virtual void ShutdownModule() {}
};

struct FDefaultModuleImpl : IModuleInterface {};

enum EObjectFlags { RF_NoFlags = 0, RF_Public = 1, RF_Standalone = 2, RF_Transactional = 8 };
inline EObjectFlags operator|(EObjectFlags A, EObjectFlags B) { return EObjectFlags(int(A) | int(B)); }

class UClass;

// Objects live until the program ends. One that is garbage is only marked.
class UObject
{
public:
	static inline std::vector<std::unique_ptr<UObject>> All;
	UObject* Outer = nullptr;
	FString ObjectName;
	EObjectFlags ObjectFlags = RF_NoFlags;
	uint32 UniqueId = All.size();
	bool bGarbage = false, bDirty = false, bRegistered = false;

	virtual ~UObject() = default;
	static UClass* StaticClass() { return nullptr; }
	FString GetName() const { return ObjectName; }
	FString GetPathName() const { return Outer ? Outer->GetPathName() + TEXT(".") + ObjectName : ObjectName; }
	UObject* GetOutermost() { return Outer ? Outer->GetOutermost() : this; }
	uint32 GetUniqueID() const { return UniqueId; }
	void ClearFlags(EObjectFlags Cleared) { ObjectFlags = EObjectFlags(ObjectFlags & ~Cleared); }
	void MarkAsGarbage() { bGarbage = true; }
	void MarkPackageDirty() { bDirty = true; }
	void PostEditChange() {}
};

class UPackage : public UObject {};

inline bool UObjectInitialized() { return true; }
inline bool IsValid(const UObject* Object) { return Object && !Object->bGarbage; }
template <typename T> T* Cast(UObject* Object) { return dynamic_cast<T*>(Object); }
template <typename T> const T* GetDefault() { static T Default; return &Default; }

template <typename T> T* NewObject(UObject* Outer = nullptr, FName Name = {}, EObjectFlags Flags = RF_NoFlags)
{
	T* Object = new T;
	Object->Outer = Outer;
	Object->ObjectName = Name.ToString();
	Object->ObjectFlags = Flags;
	UObject::All.emplace_back(Object);
	return Object;
}

template <typename T> T* LoadObject(UObject*, const TCHAR* Path)
{
	for (const auto& Object : UObject::All)
	{
		if (Narrow(Object->GetPathName()) == Narrow(Path)) return Cast<T>(Object.get());
	}
	return nullptr;
}

inline UPackage* CreatePackage(const TCHAR* Name) { return NewObject<UPackage>(nullptr, Name); }
inline UPackage* FindPackage(UObject*, const TCHAR* Name) { return LoadObject<UPackage>(nullptr, Name); }

struct FPackageName
{
	static bool DoesPackageExist(const FString&) { return false; }
	static bool IsValidObjectPath(const FString& Path) { return (*Path)[0] == '/'; }
	static FString GetShortName(const FString& Name) { return Widen(std::filesystem::path(Narrow(Name)).filename()); }
};

template <typename T> struct TObjectPtr
{
	T* Pointer;
	TObjectPtr(T* Object = nullptr) : Pointer(Object) {}
	T* Get() const { return Pointer; }
	operator T*() const { return Pointer; }
};

template <typename T> struct TWeakObjectPtr
{
	T* Pointer;
	TWeakObjectPtr(T* Object = nullptr) : Pointer(Object) {}
	bool IsValid() const { return ::IsValid(Pointer); }
	T* Get() const { return IsValid() ? Pointer : nullptr; }
};

template <typename T> struct TSoftObjectPtr
{
	T* Pointer;
	TSoftObjectPtr(T* Object = nullptr) : Pointer(Object) {}
	bool IsNull() const { return Pointer == nullptr; }
	T* LoadSynchronous() const { return Pointer; }
};
