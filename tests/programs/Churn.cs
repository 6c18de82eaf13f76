// Threads allocate, throw and lock while the heap is collected under them, mostly concurrently, and
// domains come and go. They make exactly 100,000 Cells, of which 20,000 stay alive.
// It ends as its argument says: by "exit", with threads still running, or by an "unhandled" throw.
using System;
using System.Threading;

class Cell { public readonly byte[] Data = new byte[1000]; }
class LastWords : Exception { }

static class Churn
{
    const int Threads = 4;

    static readonly Cell[] cells = new Cell[20000];
    public static object sink;

    static void Fill(object part)
    {
        int length = cells.Length / Threads;
        for (int i = 0; i < 5 * length; i++)
        {
            cells[(int)part * length + i % length] = new Cell();
            if (i % 1000 == 0)
                lock (cells)
                    try { throw new InvalidOperationException(); } catch (Exception) { }
        }
    }

    static void InDomain() { sink = new Version(1, 2); }

    static void Spin()
    {
        for (;; Thread.Sleep(1))
            sink = new object();
    }

    static void Main(string[] arguments)
    {
        new Thread(Spin) { IsBackground = true }.Start();
        var threads = new Thread[Threads];
        for (int i = 0; i < Threads; i++)
            (threads[i] = new Thread(Fill)).Start(i);
        for (int i = 0; i < 2; i++)
        {
            AppDomain domain = AppDomain.CreateDomain("passing");
            domain.DoCallBack(InDomain);
            AppDomain.Unload(domain);
        }
        foreach (Thread thread in threads)
            thread.Join();
        if (arguments[0] == "unhandled")
            throw new LastWords();
        Environment.Exit(7);
    }
}
