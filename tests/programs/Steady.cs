// Works and allocates for ever. Prints a round's sum 50 times a second, and whenever it changes.
// Each line also costs a new method, so that code comes and goes.
using System;
using System.Collections.Generic;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;

static class Steady
{
    static Func<int, int> NewSquarer()
    {
        var method = new DynamicMethod("Square", typeof(int), [typeof(int)]);
        var code = method.GetILGenerator();
        foreach (var step in new[] { OpCodes.Ldarg_0, OpCodes.Dup, OpCodes.Mul, OpCodes.Ret })
            code.Emit(step);
        return method.CreateDelegate<Func<int, int>>();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int SteadyRound(Func<int, int> square)
    {
        var items = new List<string>();
        for (int i = 0; i < 2000; i++) items.Add((square(i) % 1009).ToString());
        int sum = 0;
        foreach (string text in items) sum += int.Parse(text);
        return sum;
    }

    static void Main()
    {
        var square = NewSquarer();
        for (long last = 0, due = 0; ;)
        {
            int sum = SteadyRound(square);
            if (sum == last && Environment.TickCount64 < due) continue;
            Console.WriteLine($"sum {sum}");
            last = sum;
            due = Environment.TickCount64 + 20;
            square = NewSquarer();
        }
    }
}
