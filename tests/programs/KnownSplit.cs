// KnownSplit SECONDS: three callers take 50, 30 and 20 percent of the time of one callee.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

static class KnownSplit
{
    const uint LeastUnit = 20000;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static uint Shared(uint steps)
    {
        uint value = 1;
        for (uint i = 0; i < steps; i++)
            value = value * 1664525 + 1013904223;
        return value;
    }

    // Adding one keeps the call from becoming a jump.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static uint Caller50(uint unit) => Shared(5 * unit) + 1;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static uint Caller30(uint unit) => Shared(3 * unit) + 1;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static uint Caller20(uint unit) => Shared(2 * unit) + 1;

    [DllImport("libc")]
    static extern long clock();

    static double CpuSeconds() => clock() / 1e6;

    static void Main(string[] args)
    {
        double end = CpuSeconds() + (args.Length > 0 ? double.Parse(args[0]) : 1);
        for (uint seed = 1; CpuSeconds() < end;)
        {
            seed = seed * 1664525 + 1013904223;
            uint unit = LeastUnit + (seed >> 8) % LeastUnit;
            Caller50(unit);
            Caller30(unit);
            Caller20(unit);
        }
    }
}
