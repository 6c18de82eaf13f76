// Reaches each of its types and methods by one known way, through frames that are hard to follow.
// Every way is taken 300 times, in turns, so that what is remembered of one is tried on the next.
//
// With the argument "wait" it says "ready PID", allocates until its input ends, and says "done".
using System;
using System.Collections.Generic;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

class Left { }
class Right { }
class AfterStackalloc { }
class InFinally { }
class WhileUnwinding { }
class Reflected { }
class CalledBack { }
class Deep { }
class Held { }
class Box<T> { }
public class Emitted { }

public static class OddStacks
{
    const MethodImplOptions Apart = MethodImplOptions.NoInlining;
    const int Rounds = 300;

    delegate int Comparer(IntPtr a, IntPtr b);

    [DllImport("libc")]
    static extern int getpid();

    [DllImport("libc")]
    static extern void qsort(byte[] items, IntPtr count, IntPtr size, Comparer compare);

    public static object sink;
    static readonly List<Held> held = new List<Held>();
    static readonly Comparer comparer = Compare;

    // Twins have frames of one size, so only their return addresses tell the two stacks apart.
    [MethodImpl(Apart)] static void Make(bool isLeft) { sink = isLeft ? new Left() : (object)new Right(); }
    [MethodImpl(Apart)] static void Shared(bool isLeft) { Make(isLeft); }
    [MethodImpl(Apart)] static void LeftTwin() { Shared(true); }
    [MethodImpl(Apart)] static void RightTwin() { Shared(false); }

    [MethodImpl(Apart)]
    static unsafe void Stackalloc(int count)
    {
        long* words = stackalloc long[count];
        words[0] = count;
        sink = new AfterStackalloc();
    }

    [MethodImpl(Apart)]
    static void Finally()
    {
        try { sink = null; } finally { sink = new InFinally(); }
    }

    [MethodImpl(Apart)]
    static int Fault(int[] none) { return none[0]; }

    [MethodImpl(Apart)]
    static void Unwind()
    {
        try { Fault(null); } finally { sink = new WhileUnwinding(); }
    }

    [MethodImpl(Apart)]
    static void Catch()
    {
        try { Unwind(); } catch (NullReferenceException) { }
    }

    [MethodImpl(Apart)]
    public static void Reflect()
    {
        sink = new Reflected();
        Catch();
    }

    [MethodImpl(Apart)]
    static int Compare(IntPtr a, IntPtr b)
    {
        sink = new CalledBack();
        return 0;
    }

    [MethodImpl(Apart)]
    static void Sort() { qsort(new byte[2], (IntPtr)2, (IntPtr)1, comparer); }

    [MethodImpl(Apart)]
    static void Generic<T>() { sink = new Box<T>(); }

    [MethodImpl(Apart)]
    static void Descend(int depth)
    {
        if (depth > 0)
            Descend(depth - 1);
        else
            sink = new Deep();
    }

    [MethodImpl(Apart)]
    public static void TailTarget() { sink = new Emitted(); }

    // C# has no way to write a tail call. Each of these is dropped, and its code's place reused.
    static Action EmitTailCaller()
    {
        var method = new DynamicMethod("TailCaller", null, null, typeof(OddStacks));
        ILGenerator code = method.GetILGenerator();
        code.Emit(OpCodes.Tailcall);
        code.Emit(OpCodes.Call, typeof(OddStacks).GetMethod("TailTarget"));
        code.Emit(OpCodes.Ret);
        return (Action)method.CreateDelegate(typeof(Action));
    }

    [MethodImpl(Apart)]
    static void Round(int round, MethodInfo reflect, Action tailCaller)
    {
        LeftTwin();
        RightTwin();
        Stackalloc(1 + round % 37);
        Finally();
        reflect.Invoke(null, null);
        Sort();
        Generic<string>();
        tailCaller();
    }

    static void Wait()
    {
        for (int i = 0; i < 777; i++)
            held.Add(new Held());
        var reader = new Thread(() => Console.In.ReadToEnd());
        reader.Start();
        Console.WriteLine("ready {0}", getpid());
        while (!reader.Join(1))
            for (int i = 0; i < 100; i++)
                LeftTwin();
    }

    static void Main(string[] arguments)
    {
        if (arguments.Length > 0)
            Wait();
        MethodInfo reflect = typeof(OddStacks).GetMethod("Reflect");
        Action tailCaller = null;
        for (int round = 0; round < Rounds; round++)
        {
            if (round % 100 == 0)
            {
                tailCaller = EmitTailCaller();
                GC.Collect();
                GC.WaitForPendingFinalizers();
            }
            Round(round, reflect, tailCaller);
        }
        Descend(3000);
        Console.WriteLine("done");
    }
}
