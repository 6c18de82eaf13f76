import java.lang.management.ManagementFactory;
import java.util.function.IntUnaryOperator;

/**
 * Churn COUNT [wait]: loads, runs and drops one class after another. Generation N has N in the names
 * of its class and its methods, and is called only by lane N % 3. It prints "N START END" for each,
 * on the recording's clock, and at last how many classes the JVM unloaded. With "wait", it first
 * prints "ready" and waits for input.
 */
public class Churn {
    private static final String TEMPLATE = "Churn$Generation000000";
    private static final int CALLS = 3000;
    private static final int GENERATIONS_A_COLLECTION = 8;

    static int position;

    public static class Generation000000 implements IntUnaryOperator {
        private final int[] next = new int[64];

        private int inner000000(int at) {
            for (int i = 0; i < 200; i++) at = next[at];
            return at;
        }

        private int outer000000(int at) {
            return inner000000(at) + inner000000(at + 1);
        }

        public int applyAsInt(int at) {
            return outer000000(at);
        }
    }

    static class Loader extends ClassLoader {
        IntUnaryOperator load(int generation) throws Exception {
            String number = Integer.toString(1_000_000 + generation).substring(1);
            byte[] bytes = ClassFiles.renamed(TEMPLATE, "000000", number);
            Class<?> loaded = defineClass(null, bytes, 0, bytes.length);
            return (IntUnaryOperator) loaded.getConstructor().newInstance();
        }
    }

    static void lane0(IntUnaryOperator work) {
        for (int i = 0; i < CALLS; i++) position = work.applyAsInt(position);
    }

    static void lane1(IntUnaryOperator work) {
        for (int i = 0; i < CALLS; i++) position = work.applyAsInt(position);
    }

    static void lane2(IntUnaryOperator work) {
        for (int i = 0; i < CALLS; i++) position = work.applyAsInt(position);
    }

    static void live(int generation) throws Exception {
        long start = System.nanoTime();
        IntUnaryOperator work = new Loader().load(generation);
        if (generation % 3 == 0) lane0(work);
        else if (generation % 3 == 1) lane1(work);
        else lane2(work);
        System.out.println(generation + " " + start + " " + System.nanoTime());
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 1) {
            System.out.println("ready");
            System.in.read();
        }
        for (int generation = 1; generation <= Integer.parseInt(args[0]); generation++) {
            live(generation);
            if (generation % GENERATIONS_A_COLLECTION == 0) System.gc();
        }
        long unloaded = ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount();
        System.out.println("unloaded " + unloaded);
    }
}
