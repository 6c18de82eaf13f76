/**
 * Collected [wait]: makes young collections and one long compilation, and ends straight after a full
 * collection. With "wait", it first collects, prints "ready" and waits for input.
 */
public class Collected {
    static Object kept;

    /** With all its loops inlined, C2 needs a good part of a second for `all`. */
    static class Heavy {
        /** C2 inlines nothing into the first method of the class that it compiles. */
        static int start() {
            return all(new int[100]);
        }

        static int one(int[] a, int sum) {
            for (int i = 0; i < a.length; i++) sum = 31 * sum + a[i];
            return sum;
        }

        static int four(int[] a, int sum) {
            return one(a, one(a, one(a, one(a, sum))));
        }

        static int all(int[] a) {
            int sum = four(a, four(a, four(a, four(a, four(a, 0)))));
            return four(a, four(a, four(a, four(a, four(a, sum)))));
        }
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            System.gc();
            System.out.println("ready");
            System.in.read();
        }
        kept = Heavy.start();
        for (int i = 0; i < 100_000; i++) kept = new byte[1000];
        System.gc();
    }
}
