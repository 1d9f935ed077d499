import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/** Threads that stay where they are, in interpreted, compiled, inlined and deoptimised frames. Two are deadlocked. */
public final class Stuck {
  static final class Gate {}

  static class Shape {
    int sides() {
      return 3;
    }
  }

  static final class Square extends Shape {
    @Override
    int sides() {
      return 4;
    }
  }

  private static final Gate gate = new Gate();
  private static final Lock lock = new ReentrantLock();
  private static final CountDownLatch holding = new CountDownLatch(2);
  private static Shape shape = new Shape();
  private static volatile int sink;

  public static void main(String[] arguments) throws Exception {
    for (int i = 0; i < 200_000; i++) {
      outer(() -> {}, new Gate());
      outer(() -> sink++, gate);
      outer(() -> sink--, gate);
    }
    start("compiled", Thread.State.WAITING, () -> outer(Stuck::parkForEver, new Gate()));
    start("sleeping", Thread.State.TIMED_WAITING, () -> quietly(() -> Thread.sleep(1_000_000)));
    start("waiting", Thread.State.WAITING, () -> quietly(Stuck::waitForEver));
    start("initialising", Thread.State.WAITING, () -> sink = Slow.value);
    start("monitor first", null, () -> quietly(Stuck::monitorThenLock));
    start("lock first", Thread.State.BLOCKED, () -> quietly(Stuck::lockThenMonitor));
    for (int i = 0; i < 3; i++) {
      start("queued-" + i, Thread.State.BLOCKED, () -> outer(() -> {}, gate));
    }
    if (arguments.length > 0) {
      // The first subclass undoes the code that took Shape for the only one.
      shape = (Shape) Class.forName("Stuck$Square").getDeclaredConstructor().newInstance();
      start("spinning", Thread.State.RUNNABLE, Stuck::spin);
    }
    System.out.println("ready");
    while (System.in.read() >= 0) {
      // Only the end of the input matters.
    }
  }

  static final class Slow {
    static int value;

    static {
      parkForEver();
    }
  }

  interface Interruptible {
    void run() throws InterruptedException;
  }

  private static void quietly(Interruptible work) {
    try {
      work.run();
    } catch (InterruptedException stop) {
      Thread.currentThread().interrupt();
    }
  }

  private static void start(String name, Thread.State state, Runnable work) {
    Thread thread = new Thread(work, name);
    thread.setDaemon(true);
    thread.start();
    while (state != null && thread.getState() != state) {
      Thread.yield();
    }
  }

  private static void outer(Runnable work, Gate guard) {
    synchronized (guard) {
      inner(work);
    }
  }

  private static void inner(Runnable work) {
    work.run();
    sink = shape.sides();
  }

  private static void parkForEver() {
    while (true) {
      LockSupport.park();
    }
  }

  private static void waitForEver() throws InterruptedException {
    Gate own = new Gate();
    synchronized (own) {
      own.wait();
    }
  }

  private static void meet() {
    holding.countDown();
    while (holding.getCount() > 0) {
      Thread.yield();
    }
  }

  private static void monitorThenLock() {
    synchronized (gate) {
      meet();
      lock.lock();
    }
  }

  private static void lockThenMonitor() {
    lock.lock();
    meet();
    synchronized (gate) {
      sink++;
    }
  }

  private static void spin() {
    while (true) {
      sink++;
    }
  }
}
