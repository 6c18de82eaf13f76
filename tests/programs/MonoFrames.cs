// MonoFrames PART...: spends CPU time in each kind of Mono's frames. Leaf does most of the work.
using System;
using System.Collections.Generic;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

namespace Frames
{
    public static class Program
    {
        const MethodImplOptions Apart = MethodImplOptions.NoInlining;
        const long PartMicroseconds = 150000;
        const uint Steps = 20000;

        delegate int Comparer(IntPtr a, IntPtr b);

        [DllImport("libc")]
        static extern long clock();

        [DllImport("libc")]
        static extern void qsort(int[] items, long count, long size, Comparer compare);

        static int[] absent = null;
        public static object kept;

        [MethodImpl(Apart)]
        public static uint Leaf(uint steps)
        { // Leaf starts
            uint value = 1;
            for (uint i = 0; i < steps; i++)
                value = value * 1664525 + 1013904223; // Leaf works
            return value;
        } // Leaf ends

        [MethodImpl(Apart)]
        static uint Switch(int round)
        {
            switch (round & 3)
            {
                case 0: return Leaf(Steps) + 1; // case 0
                case 1: return Leaf(Steps + 1) + 2; // case 1
                case 2: return Leaf(Steps + 2) + 3; // case 2
                case 3: return Leaf(Steps + 3) + 4; // case 3
            }
            return 0;
        }

        [MethodImpl(Apart)]
        static uint Finally(int round)
        {
            try { kept = null; }
            finally { Leaf(Steps); }
            return 0;
        }

        [MethodImpl(Apart)]
        static uint Catch(int round)
        {
            try
            {
                if (round % 2 == 0)
                    throw new InvalidOperationException();
                return (uint)absent[0];
            }
            catch (SystemException) { return Leaf(10 * Steps); }
        }

        static int Compare(IntPtr a, IntPtr b) => (int)(Leaf(Steps) & 1);

        [MethodImpl(Apart)]
        static uint Native(int round)
        {
            qsort(new int[8], 8, sizeof(int), Compare);
            return 0;
        }

        [MethodImpl(Apart)]
        static uint Library(int round)
        {
            var table = new Dictionary<string, int>();
            for (int i = 0; i < 1000; i++)
                table[i.ToString()] = i;
            return (uint)table.Count;
        }

        [MethodImpl(Apart)]
        static uint Emit(string name)
        {
            var method = new DynamicMethod(name, typeof(uint), null, typeof(Program));
            var il = method.GetILGenerator();
            il.Emit(OpCodes.Ldc_I4, (int)(100 * Steps));
            il.Emit(OpCodes.Call, typeof(Program).GetMethod("Leaf"));
            il.Emit(OpCodes.Ret);
            return ((Func<uint>)method.CreateDelegate(typeof(Func<uint>)))();
        }

        [MethodImpl(Apart)]
        static uint Even() => Emit("MadeEven") + 1;

        [MethodImpl(Apart)]
        static uint Odd() => Emit("MadeOdd") + 1;

        // Each method is freed, and a later one takes its address.
        [MethodImpl(Apart)]
        static uint Dynamic(int round)
        {
            uint value = round % 2 == 0 ? Even() : Odd();
            GC.Collect();
            GC.WaitForPendingFinalizers();
            return value;
        }

        static void GuestEven() { Leaf(1000 * Steps); }

        static void GuestOdd() { Leaf(1000 * Steps); }

        [MethodImpl(Apart)]
        static void HostEven(AppDomain domain) { domain.DoCallBack(GuestEven); }

        [MethodImpl(Apart)]
        static void HostOdd(AppDomain domain) { domain.DoCallBack(GuestOdd); }

        [MethodImpl(Apart)]
        static uint Domains(int round)
        {
            var domain = AppDomain.CreateDomain("guest");
            if (round % 2 == 0)
                HostEven(domain);
            else
                HostOdd(domain);
            AppDomain.Unload(domain);
            return 0;
        }

        // Enough lives on for the collector to start, and to finish, concurrent collections.
        [MethodImpl(Apart)]
        static uint Garbage(int round)
        {
            var shelves = new object[40000];
            for (int i = 0; i < 10 * shelves.Length; i++)
                shelves[i % shelves.Length] = new object[40];
            kept = shelves;
            return 0;
        }

        static void Beside() { Leaf(2000 * Steps); }

        [MethodImpl(Apart)]
        static uint Threads(int round)
        {
            var thread = new Thread(Beside) { Name = "A name that the kernel would cut" };
            thread.Start();
            while (!thread.Join(1))
                GC.Collect(0);
            return 0;
        }

        static void Show()
        {
            Console.WriteLine(Environment.StackTrace);
        }

        static void Main(string[] args)
        {
            foreach (string name in args)
            {
                if (name == "Show") { Show(); continue; }
                if (name == "Wait") { Console.WriteLine("ready"); Console.ReadLine(); continue; }
                var part = (Func<int, uint>)Delegate.CreateDelegate(
                    typeof(Func<int, uint>), typeof(Program), name);
                long end = clock() + PartMicroseconds;
                for (int round = 0; round < 2 || clock() < end; round++)
                    part(round);
            }
        }
    }
}
