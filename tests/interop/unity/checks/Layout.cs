using System;
using System.Linq;
using System.Reflection;
using System.Runtime.InteropServices;

namespace Posetape.Checks
{
    /// <summary>Prints C that compiles only if the binding agrees with posetape.h.</summary>
    internal static class Layout
    {
        public static void Print()
        {
            Console.WriteLine("#include <posetape.h>");
            var structs = typeof(Native).Assembly.GetTypes()
                .Where(type => type.IsValueType && type.Name.StartsWith("Native", StringComparison.Ordinal));
            foreach (Type type in structs.Append(typeof(BoneTransform)).Append(typeof(Placement)))
            {
                Assert($"sizeof({CType(type)}) == {Marshal.SizeOf(type)}");
                foreach (FieldInfo field in type.GetFields())
                {
                    string name = Program.Words(field.Name, "_"), member = $"(({CType(type)} *)0)->{name}";
                    Assert($"offsetof({CType(type)}, {name}) == {Marshal.OffsetOf(type, field.Name)}");
                    Assert(field.FieldType.IsPrimitive || field.FieldType.IsEnum
                        ? $"_Generic({member}, {CType(field.FieldType)}: 1)"
                        : $"sizeof({member}) == {(field.FieldType.IsPointer ? IntPtr.Size : Marshal.SizeOf(field.FieldType))}");
                }
            }
            foreach (Result code in Enum.GetValues<Result>()) Constant($"{code}", (int)code);
            foreach (Finalizer choice in Enum.GetValues<Finalizer>()) Constant($"Finalizer{choice}", (int)choice);
            foreach (FieldInfo field in typeof(Native).GetFields()) Constant(field.Name, field.GetValue(null));

            // C# has no const, so the calls are compared with a header that has none either.
            foreach (MethodInfo call in typeof(Native).GetMethods().Where(method => method.Attributes.HasFlag(MethodAttributes.PinvokeImpl)))
            {
                string parameters = string.Join(", ", call.GetParameters().Select(parameter => CType(parameter.ParameterType)).DefaultIfEmpty("void"));
                Assert($"_Generic({call.Name}, {CType(call.ReturnType)} (*)({parameters}): 1)");
            }
        }

        private static void Assert(string condition) => Console.WriteLine($"_Static_assert({condition}, \"\");");

        private static void Constant(string name, object? value) =>
            Assert($"POSETAPE_{Program.Words(name, "_").ToUpperInvariant()} == {value}");

        /// <summary>A type that needs marshalling, such as string or bool, has no name in the header.</summary>
        private static string CType(Type type) => type.IsPointer ? CType(type.GetElementType()!) + " *" : type.Name switch
        {
            "Byte" => "char",
            "Single" => "float",
            "Double" => "double",
            "Int32" or "UInt32" or "UInt64" => type.Name.ToLowerInvariant() + "_t",
            "BoneTransform" => "posetape_transform",
            _ => "posetape_" + Program.Words(type.Name.Replace("Native", "", StringComparison.Ordinal), "_"),
        };
    }
}
