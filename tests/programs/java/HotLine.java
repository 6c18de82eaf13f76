import java.util.Arrays;

/** One line takes nearly all the time of `work`. The argument is the number of rounds. */
public class HotLine {
    static long sink;

    static void work(long d) {
        long x = sink;
        for (int i = 0; i < 100000; i++) {
            x = (((x | 1L << 62) / d * 31 + 1) / d * 37 + 1) / d * 41 + 1; // planted
        }
        sink = x;
    }

    public static void main(String[] words) {
        int[] numbers = new int[200000];
        for (int round = Integer.parseInt(words[0]); round > 0; round--) {
            work(words.length + 2);
            sink += Arrays.hashCode(numbers);
        }
    }
}
