/** See tests/system/runtimes.test.js. */
public class Features {
    static final int[] NEXT = {1, 2, 3, 0};
    static volatile Object litter;

    static int inner(int value) {
        return NEXT[NEXT[NEXT[value & 3] & 3] & 3];
    }

    static int hot() {
        int value = 1;
        for (int i = 0; i < 500; i++) {
            value += i;
            value = inner(value); // hot line
        }
        return value;
    }

    /** Inlined too, but around a call, where the JVM always keeps a record. */
    static int relay() {
        return hot() + 1;
    }

    static long rounds() {
        long sum = 0;
        for (long round = 0; round >= 0; round++) {
            sum += relay();
            litter = new byte[1024];
            if (round == 6000) System.out.println("ready");
        }
        return sum;
    }

    static long cold() {
        long before = System.nanoTime();
        return before + rounds(); // cold line
    }

    public static void main(String[] words) {
        System.out.println(cold());
    }
}
