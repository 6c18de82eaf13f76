// Waits SECONDS: half of the time is `Waiting`, and half `Working`.
using System.Diagnostics;
using System.Globalization;
using System.Runtime.CompilerServices;
using System.Threading;

static class Waits
{
    static readonly Stopwatch Clock = Stopwatch.StartNew();

    static double Now => Clock.Elapsed.TotalSeconds;

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization)]
    static void Waiting() => Thread.Sleep(20);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Working(double end)
    {
        int value = 1;
        while (Now < end)
            for (int step = 0; step < 2000; step++) value = value * 5 + 1;
        return value;
    }

    static void Main(string[] arguments)
    {
        double seconds = double.Parse(arguments[0], CultureInfo.InvariantCulture);
        double start = Now, waited = 0;
        for (double before = start; before < start + seconds; before = Now)
        {
            Waiting();
            waited += Now - before;
            Working(start + 2 * waited);
        }
    }
}
