/**
 * Virtual SECONDS steady|yielding: two virtual threads share a carrier. Each goes DEPTH calls down
 * a path of its own, may yield there, and works at the bottom and again on the way back.
 */
public class Virtual {
    private static final int DEPTH = 40;
    private static final int STEPS = 20_000;

    static boolean yields;
    static volatile boolean stopping;
    static int position;

    static void spin() {
        int at = position;
        for (int i = 0; i < STEPS; i++) at = Work.NEXT[at];
        position = at;
    }

    static void bottomA() {
        if (yields) Thread.yield();
        spin();
    }

    static void bottomB() {
        if (yields) Thread.yield();
        spin();
    }

    static void descendA(int depth) {
        if (depth > 1) descendA(depth - 1);
        else bottomA();
    }

    static void descendB(int depth) {
        if (depth > 1) descendB(depth - 1);
        else bottomB();
    }

    static void taskA() {
        while (!stopping) {
            descendA(DEPTH);
            spin();
        }
    }

    static void taskB() {
        while (!stopping) {
            descendB(DEPTH);
            spin();
        }
    }

    static long cpuMilliseconds() {
        return ProcessHandle.current().info().totalCpuDuration().get().toMillis();
    }

    public static void main(String[] args) throws Exception {
        yields = args[1].equals("yielding");
        System.setProperty("jdk.virtualThreadScheduler.parallelism", yields ? "1" : "2");
        Thread first = Thread.ofVirtual().unstarted(Virtual::taskA);
        Thread second = Thread.ofVirtual().unstarted(Virtual::taskB);
        // Started on a carrier, both join its own queue, where a yield lets the other one run.
        Thread.startVirtualThread(() -> {
            first.start();
            second.start();
        }).join();
        long end = cpuMilliseconds() + (long) (1000 * Double.parseDouble(args[0]));
        while (cpuMilliseconds() < end) Thread.sleep(50);
        stopping = true;
        first.join();
        second.join();
    }
}
