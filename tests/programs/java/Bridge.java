/** Bridge LIBRARY SECONDS: Java calls C, which calls Java, which calls C. See bridge.c. */
public class Bridge {
    private static final int STEPS = 100;
    private static final int ROUNDS = 1000;

    static int position;

    static native void down();

    native int bottom(int a, long b, double c, Object d, int e, int f, int g, int h);

    static void spin() {
        for (int i = 0; i < STEPS; i++) position = Work.NEXT[position];
    }

    static void up() {
        spin();
        new Bridge().bottom(1, 2, 3, null, 4, 5, 6, 7);
    }

    static void round() {
        down();
    }

    public static void main(String[] args) {
        System.load(args[0]);
        for (Work work = new Work(Double.parseDouble(args[1])); work.remains(); ) {
            for (int i = 0; i < ROUNDS; i++) round();
        }
    }
}
