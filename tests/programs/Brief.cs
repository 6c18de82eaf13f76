// Allocates, throws, waits for a lock and collects, once each: for the fuzzers' small seeds.
using System;
using System.Threading;

static class Brief
{
    static readonly object gate = new object();
    static object kept;

    static void Contend()
    {
        lock (gate) kept = new long[100];
    }

    static void Main()
    {
        try {
            throw new InvalidOperationException();
        } catch (InvalidOperationException) {
        }
        var other = new Thread(Contend);
        lock (gate) {
            other.Start();
            Thread.Sleep(20);
        }
        other.Join();
        GC.Collect();
        GC.KeepAlive(kept);
    }
}
