// Runs some code before it prints "ready", and that and other code after a line has come.
// Without tiered compilation, the library's methods stay precompiled.
using System;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

static class Attached
{
    const MethodImplOptions Optimised = MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization;
    const MethodImplOptions Plain = MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization;
    const int Steps = 10_000_000;

    [DllImport("libc")]
    static extern long clock();

    [MethodImpl(Optimised)]
    static void Spend(Action work)
    {
        for (long end = clock() + 100_000; clock() < end;) work();
    }

    [MethodImpl(Optimised)]
    static uint OldLeaf(uint value)
    {
        for (int i = 0; i < Steps; i++) value = value * 1664525 + 1013904223;
        return value;
    }

    [MethodImpl(Plain)]
    static uint NewLeaf(uint value)
    {
        for (int i = 0; i < Steps; i++) value = value * 1664525 + 1013904223;
        return value;
    }

    static readonly byte[] Bytes = new byte[Steps];

    [MethodImpl(Plain)]
    static void OldLibrary() => new Random(1).NextBytes(Bytes);

    // Its assembly is loaded only now.
    [MethodImpl(Plain)]
    static void NewLibrary() => _ = (BigInteger.One << 8 * Steps) / 1_000_003;

    static void Main()
    {
        OldLeaf(1);
        OldLibrary();
        Console.WriteLine("ready");
        Console.ReadLine();
        Spend(() => NewLeaf(1));
        Spend(NewLibrary);
        Spend(() => OldLeaf(1));
        Spend(OldLibrary);
        // An image's table of functions is read from memory, so stay until that has been done.
        Console.WriteLine("done");
        Console.ReadLine();
    }
}
