import java.util.concurrent.atomic.AtomicInteger;

// Threads with names that the kernel cannot hold, each in a method of its own, amid garbage.
// Arguments: the seconds to run, and how many idle threads to start first.
public class NamedThreads {
    static final AtomicInteger STARTED = new AtomicInteger();
    static volatile boolean done;
    static volatile Object kept;
    static volatile long sink;

    static void spin(long milliseconds) {
        long end = System.nanoTime() + milliseconds * 1_000_000;
        while (System.nanoTime() < end) {
            long value = sink;
            for (int i = 0; i < 20_000; i++) value = value * 31 + (value >>> 7) + i;
            sink = value;
        }
    }

    static void pause(long milliseconds) {
        try {
            Thread.sleep(milliseconds);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    static void work() {
        STARTED.incrementAndGet();
        while (!done) {
            spin(10);
            pause(20);
        }
    }

    static void latin() { work(); }
    static void wide() { work(); }
    static void namesake() { work(); }
    static void renamedByAnother() { work(); }
    static void brief() { spin(40); }

    static void renamedByItself() {
        spin(30);
        Thread.currentThread().setName("a thread that renames itself: after");
        work();
    }

    // Strings take the place of whatever the collector moves.
    static void litter() {
        String[] strings = new String[200_000];
        kept = strings;
        for (int i = 0; i < strings.length; i++) strings[i] = "litter " + i;
    }

    static Thread start(String name, Runnable body) {
        Thread thread = new Thread(body, name) {};
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    public static void main(String[] arguments) throws InterruptedException {
        for (int i = Integer.parseInt(arguments[1]); i > 0; i--) start("idle " + i, () -> pause(1 << 30));
        start("a Latin-1 name, très long", NamedThreads::latin);
        start("a UTF-16 name: 線程 𝒜", NamedThreads::wide);
        start("GC Thread#99", NamedThreads::namesake);
        start("a thread that renames itself: before", NamedThreads::renamedByItself);
        Thread other = start("not yet renamed", NamedThreads::renamedByAnother);
        while (STARTED.get() < 5) pause(10);
        other.setName("renamed by another thread");
        System.out.println("ready");

        long end = System.nanoTime() + (long) (Double.parseDouble(arguments[0]) * 1e9);
        for (int round = 0; round < 8 || System.nanoTime() < end; round++) {
            Thread brief = start("one of the brief threads #" + round, NamedThreads::brief);
            litter();
            if (round % 2 == 0) System.gc();
            brief.join();
            spin(60);
        }
        done = true;
    }
}
