import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;

/**
 * KnownSplit SECONDS [FLAG] [wait]: three callers take 50, 30 and 20 percent of the time of one
 * callee, and C2 inlines them all. With "wait" it warms up and waits for a line; with the name of
 * one of the JVM's flags it prints that flag's value at the end.
 */
public class KnownSplit {
    private static final int LEAST_UNIT = 256;
    private static final int ROUNDS = 200;
    private static final double WARM_UP_SECONDS = 0.4;

    static int seed = 1;
    static int position;

    static int shared(int at, int steps) {
        int[] next = Work.NEXT;
        for (int i = 0; i < steps; i++) at = next[at];
        return at;
    }

    static int caller50(int at, int unit) {
        return shared(at, 5 * unit);
    }

    static int caller30(int at, int unit) {
        return shared(at, 3 * unit);
    }

    static int caller20(int at, int unit) {
        return shared(at, 2 * unit);
    }

    static void round() {
        seed = seed * 1664525 + 1013904223;
        int unit = LEAST_UNIT + (seed >>> 8) % LEAST_UNIT;
        position = caller20(caller30(caller50(position, unit), unit), unit);
    }

    static void run(double seconds) {
        for (Work work = new Work(seconds); work.remains(); ) {
            for (int i = 0; i < ROUNDS; i++) round();
        }
    }

    public static void main(String[] args) throws Exception {
        boolean waits = args[args.length - 1].equals("wait");
        if (waits) {
            run(WARM_UP_SECONDS);
            System.out.println("ready");
            System.in.read();
        }
        run(Double.parseDouble(args[0]));
        if (args.length > (waits ? 2 : 1)) {
            HotSpotDiagnosticMXBean vm =
                    ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
            System.out.println(vm.getVMOption(args[1]).getValue());
        }
    }
}
