// Keeps three blocks of 16 MiB from malloc.
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

static class Blocks
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void LeakBlocks()
    {
        for (int i = 0; i < 3; i++)
            Marshal.AllocHGlobal(16 << 20);
    }

    static void Main() => LeakBlocks();
}
