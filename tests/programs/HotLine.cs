// One line takes nearly all the time of Work. The argument is the number of rounds.
using System.Runtime.CompilerServices;

static class HotLine
{
    static long sink;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Keep(long value)
    {
        sink = value;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Work(long d)
    {
        long x = sink;
        for (int i = 0; i < 100000; i++) {
            x = (((x | 1L << 62) / d * 31 + 1) / d * 37 + 1) / d * 41 + 1; // planted
        }
        Keep(x);
    }

    static void Main(string[] words)
    {
        Keep(0); // Compiled first, so that Work calls it directly.
        for (int round = int.Parse(words[0]); round > 0; round--)
            Work(words.Length + 2);
    }
}
