import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.nio.channels.Selector;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;

/** Waits KIND MICROSECONDS SECONDS: half of the time is `waiting`, and half `working`. */
public final class Waits {
    private static Selector selector;
    private static Pipe pipe;
    private static volatile int sink;

    private static void waiting(String kind, int microseconds) throws Exception {
        if (kind.equals("sleep")) Thread.sleep(microseconds / 1000);
        else if (kind.equals("futex")) LockSupport.parkNanos(microseconds * 1000L);
        else if (kind.equals("epoll")) selector.select(microseconds / 1000);
        else pipe.source().read(ByteBuffer.allocate(1024));
    }

    private static void working(long end) {
        while (System.nanoTime() < end) {
            int value = sink;
            for (int step = 0; step < 2000; step++) value = value * 5 + 1;
            sink = value;
        }
    }

    private static void feed(int microseconds) {
        try {
            while (true) {
                LockSupport.parkNanos(microseconds * 3000L);
                pipe.sink().write(ByteBuffer.allocate(1));
            }
        } catch (IOException error) {
            throw new IllegalStateException(error);
        }
    }

    private static void half(String kind, int least, double seconds) throws Exception {
        Random random = new Random(1);
        long start = System.nanoTime();
        long waited = 0;
        for (long before = start; before - start < seconds * 1e9; before = System.nanoTime()) {
            waiting(kind, least + random.nextInt(least));
            waited += System.nanoTime() - before;
            working(start + 2 * waited);
        }
    }

    public static void main(String[] arguments) throws Exception {
        int least = Integer.parseInt(arguments[1]);
        selector = Selector.open();
        pipe = Pipe.open();
        if (arguments[0].equals("pipe")) {
            Thread feeder = new Thread(() -> feed(least));
            feeder.setDaemon(true);
            feeder.start();
        }
        half(arguments[0], least, Double.parseDouble(arguments[2]));
    }
}
