// Spends about the same time in each kind of frame that a walk by rbp gets wrong.
using System;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Frames;

interface IShape { int Area(int side); }
class Square : IShape { public int Area(int side) => side * side; }
class Line : IShape { public int Area(int side) => 0; }
struct Dot : IShape { public int Area(int side) => 1; }

class Box<T>
{
    public object Held;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public void Put(T item, object held) => Held = held;
}

static unsafe class Program
{
    const MethodImplOptions Apart = MethodImplOptions.NoInlining;
    static readonly TimeSpan Each = TimeSpan.FromSeconds(0.25);
    static long sink;

    [DllImport("libc")]
    static extern long clock();

    static TimeSpan Used() => TimeSpan.FromTicks(clock() * TimeSpan.TicksPerMicrosecond);

    [MethodImpl(Apart)]
    static long Leaf(int rounds)
    {
        long sum = 0;
        for (int i = 0; i < rounds; i++) sum += i * sum + 1;
        return sum;
    }

    // Called once and never left, so it is replaced on the stack and has no epilogue.
    [MethodImpl(Apart)]
    static void Loop(TimeSpan end)
    {
        for (int i = 1; ; i++)
        {
            sink += Leaf(20);
            for (int j = 0; j < 20; j++) sink ^= j * sink;
            if (i % 10000 == 0 && Used() > end) throw new TimeoutException();
        }
    }

    [MethodImpl(Apart)]
    static void Replaced()
    {
        try { Loop(Used() + Each); } catch (TimeoutException) { }
    }

    [MethodImpl(Apart)]
    static void Finally()
    {
        try { sink += Leaf(1); }
        finally
        {
            try { sink += Leaf(50000); } catch (TimeoutException) { }
            for (int j = 0; j < 50000; j++) sink ^= j * sink + 1;
        }
    }

    [MethodImpl(Apart)]
    static void Catch()
    {
        try { throw new TimeoutException(); }
        catch (Exception) when (Leaf(20000) != 7) { sink += Leaf(20000); }
    }

    [DllImport("libc")]
    static extern void qsort(int* items, nint count, nint size, delegate* unmanaged<int*, int*, int> compare);

    [UnmanagedCallersOnly]
    static int Compare(int* left, int* right) => *left - *right + (int)Leaf(0);

    [MethodImpl(Apart)]
    static void Native(int count)
    {
        int* items = stackalloc int[count];
        for (int i = 0; i < count; i++) items[i] = i * 7919 % 5003;
        qsort(items, count, sizeof(int), &Compare);
    }

    [MethodImpl(Apart)]
    static void Stubs(IShape[] shapes, Box<int> box)
    {
        for (int i = 0; i < 20000; i++) box.Put(shapes[i % 3].Area(i), shapes);
    }

    [MethodImpl(Apart)]
    static void Library() =>
        sink += Enumerable.Range(0, 2000).Select(i => i.ToString()).Order(StringComparer.Ordinal).Distinct().Count();

    static void Main()
    {
        IShape[] shapes = [new Square(), new Line(), new Dot()];
        for (var end = Used() + Each; Used() < end;) Library();
        Replaced();
        for (var end = Used() + Each; Used() < end;) Finally();
        for (var end = Used() + Each; Used() < end;) Catch();
        for (var end = Used() + Each; Used() < end;) Native(5000);
        for (var end = Used() + Each; Used() < end;) Stubs(shapes, new Box<int>());
        Console.WriteLine(Environment.GetEnvironmentVariable("DOTNET_PerfMapEnabled"));
    }
}
