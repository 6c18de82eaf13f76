import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.MutableCallSite;
import java.lang.reflect.Method;
import java.util.function.IntUnaryOperator;

/**
 * Calls SECONDS: does little but call, in every way that the JVM has. java_calls.test.js holds its
 * call graph, in which no method may be skipped or doubled. Methods named `slow...` are meant to be
 * kept from the compilers.
 */
public class Calls {
    private static final int ROUNDS = 300;
    private static final int STEPS = 100_000;
    private static final int CALLS_TO_COMPILE = 20_000;
    private static final MethodType UNARY = MethodType.methodType(int.class, int.class);

    interface Face {
        int face(int x);
    }

    abstract static class Shape implements Face {
        abstract int area(int x);
    }

    static class A extends Shape {
        int area(int x) { return leaf(x); }
        public int face(int x) { return leaf(x + 1); }
    }

    static class B extends Shape {
        int area(int x) { return leaf(x + 2); }
        public int face(int x) { return leaf(x + 3); }
    }

    static class C extends Shape {
        int area(int x) { return leaf(x + 4); }
        public int face(int x) { return leaf(x + 5); }
    }

    static final Shape[] SHAPES = {new A(), new B(), new C()};
    static final Face[] FACES = SHAPES;
    static final IntUnaryOperator[] LAMBDAS = {x -> leaf(x), Calls::referred, Calls::referred};
    static final RuntimeException FAILURE = new RuntimeException();
    static final Object LOCK = new Object();
    static final String TEXT = new String(new char[300]) + "needle";
    static final String SAME_TEXT = new String(TEXT.toCharArray());
    static final long[] LONGS = new long[400];
    static final Object[] OBJECTS = new Object[200];
    static final MethodHandle[] TARGETS = {find("firstTarget"), find("secondTarget")};
    static final MutableCallSite SITE = new MutableCallSite(TARGETS[0]);
    static final MethodHandle SWITCHED = SITE.dynamicInvoker();
    static MethodHandle handle = find("handled");
    static Method method;
    static int switches;
    static int sink;

    static int leaf(int x) { return Work.NEXT[x & 1023]; }

    static int virtuals(int x) {
        for (Shape shape : SHAPES) x = shape.area(x);
        return x;
    }

    static int interfaces(int x) {
        for (Face face : FACES) x = face.face(x);
        return x;
    }

    static int handled(int x) { return leaf(x); }
    static int handles(int x) throws Throwable { return (int) handle.invokeExact(x); }

    static int referred(int x) { return leaf(x); }

    static int lambdas(int x) {
        for (IntUnaryOperator lambda : LAMBDAS) x = lambda.applyAsInt(x);
        return x;
    }

    static int reflected(int x) { return leaf(x); }
    static int reflective(int x) throws Exception { return (Integer) method.invoke(null, x); }

    // More arguments than registers, so adapters move the stack pointer.
    static int arguments(int x) { return slowWide(x, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, LOCK); }

    static int slowWide(int a, long b, int c, long d, int e, long f, int g, long h, int i, double j,
            int k, Object l) {
        return wide(a, b, c, d, e, f, g, h, i, j, k, l);
    }

    static int wide(int a, long b, int c, long d, int e, long f, int g, long h, int i, double j,
            int k, Object l) {
        return slowNarrow((int) (a + b + c + d + e + f + g + h + i + j + k));
    }

    static int slowNarrow(int x) { return leaf(x); }

    static int thrower(int x) {
        if (x % 16 == 0) throw FAILURE;
        return leaf(x);
    }

    static int passer(int x) {
        try {
            return thrower(x);
        } finally {
            sink++;
        }
    }

    static int exceptions(int x) {
        try {
            return passer(x);
        } catch (RuntimeException failure) {
            return x;
        }
    }

    static synchronized int locked(int x) { return leaf(x); }

    static int locks(int x) {
        synchronized (LOCK) {
            return locked(x);
        }
    }

    static int strings(int x) { return TEXT.indexOf("needle", x & 7) + TEXT.compareTo(SAME_TEXT); }

    static int copies(int x) {
        System.arraycopy(LONGS, 0, LONGS, 1 + (x & 7), LONGS.length - 8);
        System.arraycopy(OBJECTS, 1 + (x & 7), OBJECTS, 0, OBJECTS.length - 8);
        return x;
    }

    static int round(int x) throws Throwable {
        return virtuals(x) + interfaces(x) + handles(x) + lambdas(x) + reflective(x) + arguments(x)
                + exceptions(x) + locks(x) + strings(x) + copies(x);
    }

    static void rounds(Work work) throws Throwable {
        for (int i = 1; i % ROUNDS != 0 || work.remains(); i++) sink += round(i);
    }

    static int step(int x) { return leaf(x); }

    // Called once, so only on-stack replacement gets it out of the interpreter.
    static void looping(Work work) {
        for (int i = 1; i % STEPS != 0 || work.remains(); i++) sink = step(sink);
    }

    static int firstTarget(int x) { return leaf(x); }
    static int secondTarget(int x) { return leaf(x + 1); }

    // The compiled callers have assumed the site's target, and stay on the stack without it.
    static int invalidate(int x) {
        SITE.setTarget(TARGETS[++switches % 2]);
        for (int i = 0; i < STEPS; i++) x = step(x);
        return x;
    }

    static int middle(int x, int left) throws Throwable {
        if (left == 0) x = invalidate(x);
        return (int) SWITCHED.invokeExact(x);
    }

    static int outer(int x, int left) throws Throwable {
        return switched(middle(x, left));
    }

    static int switched(int x) throws Throwable { return (int) SWITCHED.invokeExact(x); }

    static void deoptimising(Work work) throws Throwable {
        while (work.remains()) {
            for (int left = CALLS_TO_COMPILE; left >= 0; left--) sink = outer(sink, left);
        }
    }

    static MethodHandle find(String name) {
        try {
            return MethodHandles.lookup().findStatic(Calls.class, name, UNARY);
        } catch (ReflectiveOperationException error) {
            throw new AssertionError(error);
        }
    }

    public static void main(String[] args) throws Throwable {
        double seconds = Double.parseDouble(args[0]);
        method = Calls.class.getDeclaredMethod("reflected", int.class);
        rounds(new Work(0.75 * seconds));
        looping(new Work(0.1 * seconds));
        deoptimising(new Work(0.15 * seconds));
    }
}
