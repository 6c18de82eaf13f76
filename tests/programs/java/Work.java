import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;

/** What the programs share: a budget of CPU time, and work that C2 keeps records of. */
final class Work {
    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    private static final int LINKS = 1024;

    /** One cycle through all indices. C2 places loads, where it may not place arithmetic. */
    static final int[] NEXT = new int[LINKS];

    static {
        for (int i = 0; i < LINKS; i++) NEXT[i] = (5 * i + 1) % LINKS;
    }

    private final long end;

    /** Lasts until this thread has used so much more CPU time. */
    Work(double seconds) {
        end = THREADS.getCurrentThreadCpuTime() + (long) (seconds * 1e9);
    }

    boolean remains() {
        return THREADS.getCurrentThreadCpuTime() < end;
    }
}
