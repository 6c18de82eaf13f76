// Spins in `early`, and after one line of input in `late`, until the input ends. Both spend their
// time in `mix`, which the compiler inlines. With -Xbatch each is compiled before it is announced.
public class TwoPhases {
    static final int STEPS = 100;
    static final int WARM_UP_CALLS = 30000;

    static volatile int phase;
    static long state = 1;

    static long mix(long x) {
        x = x * x + (x >>> 7);
        x = x * x + (x >>> 9);
        return x * x + (x >>> 11) + 1;
    }

    static long early(long x) {
        for (int i = 0; i < STEPS; i++) x = mix(x);
        return x;
    }

    static long late(long x) {
        for (int i = 0; i < STEPS; i++) x = mix(x) ^ i;
        return x;
    }

    static void spin() {
        for (int i = 0; i < WARM_UP_CALLS; i++) state = early(state);
        System.out.println("early");
        while (phase == 0) state = early(state);
        for (int i = 0; i < WARM_UP_CALLS; i++) state = late(state);
        System.out.println("late");
        while (true) state = late(state);
    }

    public static void main(String[] arguments) throws Exception {
        Thread spinner = new Thread(TwoPhases::spin);
        spinner.setDaemon(true);
        spinner.start();
        while (System.in.read() >= 0) phase++;
    }
}
