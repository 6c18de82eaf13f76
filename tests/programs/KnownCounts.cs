// Allocates, throws, calls, waits for locks and keeps objects alive, each a known number of times.
//
//   Allocated   Small: 30,000 by MakeSmall (20,000 under First, 10,000 under Second), 24 bytes each
//               Big[]: 200 of 4,032 bytes. Node: 1,500 of 32 bytes. Leaf: 1,000 of 24 bytes.
//   Thrown      KnownException: 70 (50 from Thrower under Relay, 20 under ThrowDirectly)
//   Called      MakeSmall 30,000; Thrower 70; Relay 50; Cleanup 50; Fibonacci 1,973
//   Contended   a Gate, 5 times, in Contend
//   Alive       at exit, 1,000 Nodes and 1,000 Leaves. A static field holds the first Node.
using System;
using System.Runtime.CompilerServices;
using System.Threading;

class Small { public long Value; }
class Big { }
class Leaf { public long Value; }
class Node { public Node Next; public Leaf Leaf; }
class Gate { }
class KnownException : Exception { }

static class KnownCounts
{
    const MethodImplOptions Apart = MethodImplOptions.NoInlining;

    public static object sink;
    static Node kept;
    static Node dropped;
    static int cleanups;
    static volatile bool isAboutToLock;

    [MethodImpl(Apart)]
    static void MakeSmall()
    {
        sink = new Small { Value = 1 }; // the line of Small
    }

    [MethodImpl(Apart)]
    static void First()
    {
        for (int i = 0; i < 20000; i++)
            MakeSmall(); // the line of First's call
    }

    [MethodImpl(Apart)]
    static void Second()
    {
        for (int i = 0; i < 10000; i++)
            MakeSmall();
        for (int i = 0; i < 200; i++)
            sink = new Big[500];
        sink = null;
    }

    [MethodImpl(Apart)]
    static void Thrower()
    {
        throw new KnownException(); // the line of the throw
    }

    [MethodImpl(Apart)]
    static void Cleanup()
    {
        cleanups++;
    }

    [MethodImpl(Apart)]
    static void Relay()
    {
        try { Thrower(); } finally { Cleanup(); }
    }

    [MethodImpl(Apart)]
    static void ThrowIndirectly()
    {
        for (int i = 0; i < 50; i++)
            try { Relay(); } catch (KnownException) { }
    }

    [MethodImpl(Apart)]
    static void ThrowDirectly()
    {
        for (int i = 0; i < 20; i++)
            try { Thrower(); } catch (KnownException) { }
    }

    [MethodImpl(Apart)]
    static int Fibonacci(int n)
    {
        return n < 2 ? n : Fibonacci(n - 1) + Fibonacci(n - 2);
    }

    [MethodImpl(Apart)]
    static void Contend(object gate)
    {
        isAboutToLock = true;
        lock (gate) { } // the line of the lock
    }

    // The lock is let go only when the other thread is seen to wait for it.
    static void ContendOnce(Gate gate)
    {
        var thread = new Thread(Contend);
        isAboutToLock = false;
        lock (gate)
        {
            thread.Start(gate);
            while (!isAboutToLock || (thread.ThreadState & ThreadState.WaitSleepJoin) == 0)
                Thread.Sleep(1);
        }
        thread.Join();
    }

    // On a thread that ends, so that no stale word of a stack keeps the dropped ones alive.
    static void BuildLists()
    {
        for (int i = 0; i < 1000; i++)
            kept = new Node { Next = kept, Leaf = new Leaf { Value = i } };
        for (int i = 0; i < 500; i++)
            dropped = new Node();
        dropped = null;
    }

    static void Main()
    {
        var builder = new Thread(BuildLists);
        builder.Start();
        builder.Join();
        First();
        Second();
        ThrowIndirectly();
        ThrowDirectly();
        var gate = new Gate();
        for (int i = 0; i < 5; i++)
            ContendOnce(gate);
        GC.Collect();
        Console.WriteLine("{0} {1} {2}", Fibonacci(15), cleanups, dropped == null);
    }
}
