using System.Runtime.CompilerServices;

[assembly: InternalsVisibleTo("Posetape.Editor")]
