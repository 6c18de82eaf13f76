import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;

/**
 * Redefined SECONDS, with itself as an agent: VersionA keeps getting the code of VersionB and its
 * own in turn. Under `whileA` only A's lines run, and under `whileB` only B's, although each is
 * replaced while it is on the stack.
 */
public class Redefined {
    private static final int STEPS = 400;
    private static final int CALLS = 20_000;

    static Instrumentation instrumentation;
    static ClassDefinition[] definitions;
    static int swaps;
    static int position;

    static class VersionA {
        static void work(boolean isLast) {
            if (isLast) swap(); // A swaps
            spinA(isLast ? STEPS * CALLS / 2 : STEPS); // A spins
        } // A ends
    }

    static class VersionB {
        static void work(boolean isLast) {
            if (isLast) swap(); // B swaps
            spinB(isLast ? STEPS * CALLS / 2 : STEPS); // B spins
        } // B ends
    }

    static void spinA(int steps) {
        for (int i = 0; i < steps; i++) position = Work.NEXT[position];
    }

    static void spinB(int steps) {
        for (int i = 0; i < steps; i++) position = Work.NEXT[position];
    }

    static void swap() {
        try {
            instrumentation.redefineClasses(definitions[++swaps % 2]);
        } catch (Exception error) {
            throw new AssertionError(error);
        }
    }

    static void whileA() {
        for (int i = 1; i <= CALLS; i++) VersionA.work(i == CALLS);
    }

    static void whileB() {
        for (int i = 1; i <= CALLS; i++) VersionA.work(i == CALLS);
    }

    static ClassDefinition definition(String version) throws Exception {
        byte[] bytes = ClassFiles.renamed("Redefined$" + version, version, "VersionA");
        return new ClassDefinition(VersionA.class, bytes);
    }

    public static void premain(String options, Instrumentation given) {
        instrumentation = given;
    }

    public static void main(String[] args) throws Exception {
        definitions = new ClassDefinition[] {definition("VersionA"), definition("VersionB")};
        for (Work work = new Work(Double.parseDouble(args[0])); work.remains(); ) {
            whileA();
            whileB();
        }
        System.out.println(swaps);
    }
}
