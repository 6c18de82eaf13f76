// Mono compiles each Grow twice: compiling it runs its class's constructor, which calls it.
using System;
using System.Runtime.CompilerServices;

static class Twice<T> where T : struct
{
    static readonly uint seed = Grow(0);

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static uint Grow(uint steps)
    {
        uint value = seed;
        for (uint i = 0; i < steps; i++)
            value = value * 1664525 + 1013904223; // Grow works
        return value;
    }
}

struct Box<T> { }

static class Program
{
    // Each level is a class of its own.
    static uint Descend<T>(int levels) where T : struct =>
        Twice<T>.Grow(4000000) + (levels > 0 ? Descend<Box<T>>(levels - 1) : 0);

    static void Main() => Console.WriteLine(Descend<int>(40));
}
