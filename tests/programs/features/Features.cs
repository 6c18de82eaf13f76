// For .NET and Mono. See tests/system/runtimes.test.js.
using System;
using System.Runtime.CompilerServices;

static class Features
{
#if __MonoCS__
    const MethodImplOptions Optimised = 0;
#else
    const MethodImplOptions Optimised = MethodImplOptions.AggressiveOptimization;
#endif

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static long Inner(long value, long divisor)
    {
        return (value | 1L << 40) / divisor;
    }

    [MethodImpl(MethodImplOptions.NoInlining | Optimised)]
    static long Hot(long divisor)
    {
        long value = 1;
        for (int i = 0; i < 5000; i++) {
            value += i;
            value = Inner(value, divisor) / divisor; // hot line
        }
        return value;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Rounds()
    {
        long sum = 0;
        for (long round = 0; round >= 0; round++) {
            sum += Hot(3 + round % 2);
            if (round % 200 == 0) GC.Collect(0);
            if (round == 400) Console.WriteLine("ready");
        }
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Cold()
    {
        long before = Environment.TickCount;
        return before + Rounds(); // cold line
    }

    static void Main()
    {
        Console.WriteLine(Cold());
    }
}
