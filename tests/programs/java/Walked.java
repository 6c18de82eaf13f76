import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** Walked SECONDS: reaches `probe` by many paths, and prints each as the JVM itself sees it. */
public class Walked {
    private static final int STEPS = 150;
    private static final int ROUNDS = 100;
    private static final List<Integer> ONE = Collections.singletonList(1);
    private static final MethodHandle HANDLED = findHandled();

    static boolean telling;
    static int position;

    interface Greeter {
        default void greet() {
            probe();
        }
    }

    static class Base implements Greeter {
        Base() {
            probe();
        }
    }

    static class Derived extends Base {
        Derived() {
            super();
            greet();
        }
    }

    static void spin() {
        int at = position; // spin starts
        for (int i = 0; i < STEPS; i++) at = Work.NEXT[at]; // spin loops
        position = at;
    }

    static void probe() {
        if (telling) tell();
        spin(); // probe spins
    }

    static void overloaded(int number) {
        probe(); // of an int
    }

    static void overloaded(String text) {
        overloaded(text.length()); // of a String
    }

    static void twice() {
        probe();
        // A line table stores a long step in another way than a short one.
        for (int i = 0; i < 2; i++) {
            long wide = position * 0x123456789L + position * 0x23456789aL + position * 0x3456789abL;
            if (wide + position * 0x456789abcL + position * 0x56789abcdL != -1) probe();
        }
    }

    static void recurse(int depth) {
        if (depth == 0) probe();
        else recurse(depth - 1);
    }

    static synchronized void größe() {
        try {
            probe();
        } finally {
            overloaded(0);
        }
    }

    static void handled() {
        probe();
    }

    static void library() {
        ONE.forEach(number -> probe()); // the lambda
        Optional.of(1).ifPresent(Walked::overloaded);
    }

    static void round() throws Throwable {
        twice();
        overloaded("text");
        new Derived();
        recurse(3);
        größe();
        library();
        HANDLED.invokeExact();
    }

    public static void main(String[] args) throws Throwable {
        Work work = new Work(Double.parseDouble(args[0]));
        for (int i = 1; !telling; i++) {
            telling = i % ROUNDS == 0 && !work.remains();
            round();
        }
    }

    static MethodHandle findHandled() {
        try {
            MethodType type = MethodType.methodType(void.class);
            return MethodHandles.lookup().findStatic(Walked.class, "handled", type);
        } catch (ReflectiveOperationException error) {
            throw new AssertionError(error);
        }
    }

    /** By reflection, so that JDK 8 compiles this too. */
    static List<StackTraceElement> walk() throws ReflectiveOperationException {
        if (System.getProperty("java.version").startsWith("1.8"))
            return Arrays.asList(new Throwable().getStackTrace());
        Class<?> walker = Class.forName("java.lang.StackWalker");
        Method convert =
                Class.forName("java.lang.StackWalker$StackFrame").getMethod("toStackTraceElement");
        List<Object> frames = new java.util.ArrayList<>();
        walker.getMethod("forEach", Consumer.class)
                .invoke(walker.getMethod("getInstance").invoke(null), (Consumer<?>) frames::add);
        List<StackTraceElement> elements = new java.util.ArrayList<>();
        for (Object frame : frames) elements.add((StackTraceElement) convert.invoke(frame));
        return elements;
    }

    static void tell() {
        Deque<String> path = new ArrayDeque<>();
        try {
            for (StackTraceElement at : walk())
                path.push(at.getClassName() + "." + at.getMethodName() + ":" + at.getLineNumber());
        } catch (ReflectiveOperationException error) {
            throw new AssertionError(error);
        }
        System.out.println(String.join(";", path));
    }
}
