import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.function.IntConsumer;

/**
 * Known numbers of throws, waits for a lock, allocations and live objects.
 *
 * <p>With the path of traced.c's library, it does everything once. With "serve", it prints "ready",
 * and obeys each line of its input, answering "done N".
 */
public class Traced {
  static final int ROUNDS = 300;
  static final int WAITS = 20;
  static final int WAIT_MS = 5;
  static final int KEPT = 5000;

  static class Plain extends RuntimeException {}

  static class PassedOn extends RuntimeException {}

  static class Reused extends RuntimeException {}

  static class ThroughJni extends RuntimeException {}

  static class FromJni extends RuntimeException {}

  static class Gate {}

  static class Small {
    long a, b;
  }

  static class Kept {
    long value;
  }

  static class Keeper {
    final Kept kept = new Kept();
  }

  static final Reused REUSED = new Reused();
  static final Keeper[] KEEPERS = new Keeper[KEPT];
  static volatile Object sink;

  static native void callBack();

  static native void raise(Throwable exception);

  static void calledBack() {
    throw new ThroughJni();
  }

  static void plain() {
    throw new Plain();
  }

  static int divide(int by) {
    return 1 / by;
  }

  static void passOn(int round) {
    try {
      synchronized (KEEPERS) {
        switch (round % 3) {
          case 0:
          case 1:
          case 2:
            throw new PassedOn();
          default:
        }
      }
    } finally {
      swallow(Traced::plain);
    }
  }

  static void swallow(Runnable thrower) {
    try {
      thrower.run();
    } catch (RuntimeException e) {
      sink = e;
    }
  }

  static void throwAll(int round) {
    swallow(() -> passOn(round));
    swallow(() -> divide(0));
    swallow(Traced::callBack);
    swallow(() -> raise(new FromJni()));
    try {
      throw REUSED;
    } catch (Reused e) {
      sink = e;
    }
    try {
      Reused again = REUSED;
      throw again;
    } catch (Reused e) {
      sink = e;
    }
  }

  static void enter(Gate gate) {
    synchronized (gate) {
      sink = gate;
    }
  }

  static void contend() throws InterruptedException {
    Gate gate = new Gate();
    for (int i = 0; i < WAITS; i++) {
      Thread waiter = new Thread(() -> enter(gate));
      synchronized (gate) {
        waiter.start();
        while (waiter.getState() != Thread.State.BLOCKED) Thread.sleep(1);
        Thread.sleep(WAIT_MS);
      }
      waiter.join();
    }
  }

  static void allocateSmall(int round) {
    for (int i = 0; i < 40_000; i++) sink = new Small();
  }

  static void allocateLarge(int round) {
    for (int i = 0; i < 50; i++) sink = new short[(32_768 - 16) / 2];
  }

  static void repeat(IntConsumer work) {
    for (int round = 0; round < ROUNDS; round++) work.accept(round);
  }

  static void serve() throws Exception {
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    System.out.println("ready");
    int done = 0;
    for (String line; (line = input.readLine()) != null; System.out.println("done " + ++done)) {
      if (line.contains("contend")) contend();
      if (line.contains("allocate")) repeat(Traced::allocateLarge);
      if (line.contains("throw")) for (int i = 0; i < 2000; i++) swallow(Traced::plain);
    }
  }

  public static void main(String[] arguments) throws Exception {
    for (int i = 0; i < 2 * KEPT; i++) KEEPERS[i % KEPT] = new Keeper();
    if (arguments[0].equals("serve")) {
      serve();
      return;
    }
    System.load(arguments[0]);
    repeat(Traced::throwAll);
    contend();
    repeat(Traced::allocateSmall);
    System.gc();
    repeat(Traced::allocateLarge);
  }
}
