// Known numbers of collections, throws and contended locks. It ends by printing the runtime's own
// counts. With an argument it prints "ready", and does a round for each line of its input.
using System;
using System.Runtime.CompilerServices;
using System.Threading;

namespace Events;

class Refusal : Exception { }

static class Program
{
    const int Refusals = 300, Slips = 70, Waits = 12;
    static readonly object gate = new();
    static object kept;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Refuse() => throw new Refusal();

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Slip() => throw new FormatException();

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Survive(int times, Action action)
    {
        for (int i = 0; i < times; i++)
            try { action(); } catch (Exception) { }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Enter()
    {
        lock (gate) kept = null;
    }

    // The lock is held until the runtime has counted the other thread as waiting for it.
    static void Contend()
    {
        var waiter = new Thread(Enter);
        lock (gate)
        {
            long before = Monitor.LockContentionCount;
            waiter.Start();
            while (Monitor.LockContentionCount == before ||
                   (waiter.ThreadState & ThreadState.WaitSleepJoin) == 0)
                Thread.Sleep(1);
            Thread.Sleep(2);
        }
        waiter.Join();
    }

    static void Collect()
    {
        var live = new object[200_000];
        for (int i = 0; i < 3_000_000; i++) live[i % live.Length] = new byte[24];
        for (int i = 0; i < 6; i++) GC.Collect(i % 3);
        long last = GC.GetGCMemoryInfo(GCKind.Background).Index;
        for (int i = 0; i < 20 && GC.GetGCMemoryInfo(GCKind.Background).Index == last; i++)
        {
            GC.Collect(2, GCCollectionMode.Forced, blocking: false);
            for (int j = 0; j < 300_000; j++) kept = new byte[24];
        }
        // This one waits for any that is still in the background.
        GC.Collect();
        GC.KeepAlive(live);
    }

    static int[] Counts() => [GC.CollectionCount(0), GC.CollectionCount(1), GC.CollectionCount(2)];

    static void Round(int[] before)
    {
        Survive(Refusals, Refuse);
        Survive(Slips, Slip);
        for (int i = 0; i < Waits; i++) Contend();
        Collect();
        // A collection counts for its generation and for all younger ones.
        int[] now = Counts();
        int all = now[0] - before[0], older = now[1] - before[1], full = now[2] - before[2];
        Console.WriteLine($"collections {all - older} {older - full} {full}");
    }

    static void Main(string[] arguments)
    {
        if (arguments.Length == 0)
        {
            Round([0, 0, 0]);
            return;
        }
        Console.WriteLine("ready");
        while (Console.ReadLine() != null)
        {
            Console.WriteLine($"earlier {GC.CollectionCount(2)}");
            Round(Counts());
        }
        Console.WriteLine("done");
    }
}
