import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/** Each line of input names a job with a known profile, and is answered with what the job measured of itself. */
public final class Planted {
  static final class Apple {}

  static final class Pear {}

  static final class Ledger {}

  static final class Bell {}

  private static volatile Object sink;
  private static volatile long spun;

  public static void main(String[] arguments) throws Exception {
    System.out.println("ready");
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
    for (String line; (line = input.readLine()) != null; ) {
      String job = line;
      Thread thread = new Thread(() -> System.out.println(run(job)), job);
      thread.start();
      thread.join();
    }
  }

  private static Object run(String job) {
    try {
      return Planted.class.getDeclaredMethod(job).invoke(null);
    } catch (ReflectiveOperationException failure) {
      return failure.getCause();
    }
  }

  /** 70% of the bytes in int[] and 30% in long[]. Returns the JVM's own count. */
  static long allocate() {
    Random random = new Random(1);
    for (int i = 0; i < 3_000_000; i++) {
      sink = random.nextInt(10) < 7 ? ints() : longs();
    }
    return ((com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean())
        .getThreadAllocatedBytes(Thread.currentThread().getId());
  }

  private static Object ints() {
    return new int[252];
  }

  private static Object longs() {
    return new long[126];
  }

  /** Few enough that a sample of each fits the ring, however late it is read. */
  static String count() {
    for (int i = 0; i < 600; i++) {
      sink = new Apple();
      sink = i % 3 == 0 ? new Pear() : null;
    }
    return "600 200";
  }

  /** Returns the nanoseconds that it waited for a monitor and for a ReentrantLock. */
  static String contend() throws Exception {
    Ledger ledger = new Ledger();
    ReentrantLock lock = new ReentrantLock();
    Semaphore held = new Semaphore(0);
    Semaphore passed = new Semaphore(0);
    Thread holder =
        new Thread(
            () -> {
              for (int i = 0; i < 20; i++) {
                synchronized (ledger) {
                  held.release();
                  LockSupport.parkNanos(14_000_000);
                }
                passed.acquireUninterruptibly();
                lock.lock();
                held.release();
                LockSupport.parkNanos(6_000_000);
                lock.unlock();
                passed.acquireUninterruptibly();
              }
            },
            "holder");
    holder.start();
    long monitorWait = 0;
    long lockWait = 0;
    for (int i = 0; i < 20; i++) {
      held.acquire();
      monitorWait -= System.nanoTime();
      synchronized (ledger) {
        monitorWait += System.nanoTime();
      }
      passed.release();
      held.acquire();
      lockWait -= System.nanoTime();
      lock.lock();
      lockWait += System.nanoTime();
      lock.unlock();
      passed.release();
    }
    return monitorWait + " " + lockWait;
  }

  /** Wakes twenty threads with one notifyAll. */
  static int ring() throws Exception {
    Bell bell = new Bell();
    CountDownLatch waiting = new CountDownLatch(20);
    Thread[] listeners = new Thread[20];
    for (int i = 0; i < listeners.length; i++) {
      listeners[i] = new Thread(() -> listen(bell, waiting));
      listeners[i].start();
    }
    waiting.await();
    Thread.sleep(300);
    synchronized (bell) {
      bell.notifyAll();
    }
    for (Thread listener : listeners) {
      listener.join();
    }
    return listeners.length;
  }

  private static void listen(Bell bell, CountDownLatch waiting) {
    synchronized (bell) {
      waiting.countDown();
      try {
        bell.wait();
      } catch (InterruptedException stop) {
        Thread.currentThread().interrupt();
      }
    }
  }

  /** Returns the nanoseconds in many brief naps, in one long one, and in spinning. */
  static String rest() throws Exception {
    return timed(Planted::naps) + " " + timed(Planted::slumber) + " " + timed(() -> spin(300));
  }

  private static long timed(Runnable work) {
    long start = System.nanoTime();
    work.run();
    return System.nanoTime() - start;
  }

  private static void naps() {
    for (int i = 0; i < 300; i++) {
      LockSupport.parkNanos(2_000_000);
    }
  }

  private static void slumber() {
    LockSupport.parkNanos(400_000_000);
  }

  private static void spin(int milliseconds) {
    for (long end = System.nanoTime() + milliseconds * 1_000_000L; System.nanoTime() < end; ) {
      spun++;
    }
  }

  static String rename() {
    Thread.currentThread().setName("first");
    first();
    Thread.currentThread().setName("second");
    second();
    Thread.currentThread().setName("third");
    return "done";
  }

  private static void first() {
    spin(100);
  }

  private static void second() {
    spin(100);
  }

  static String recurse() {
    descend(2000, 100);
    descend(3000, 100);
    return "done";
  }

  private static void descend(int depth, int milliseconds) {
    if (depth == 1) {
      spin(milliseconds);
    } else {
      descend(depth - 1, milliseconds);
    }
  }

  /** A virtual thread yields at depth 40 and then works, so that most of its frames stay in the heap. */
  static String virtual() throws Exception {
    Runnable task = () -> sinkAndYield(40);
    ((Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task)).join();
    return "done";
  }

  private static void sinkAndYield(int depth) {
    if (depth > 1) {
      sinkAndYield(depth - 1);
      return;
    }
    for (int i = 0; i < 30; i++) {
      Thread.yield();
      spin(10);
    }
  }

  /** Touches each page of 64 MiB for the first time. */
  static int touch() {
    sink = java.nio.ByteBuffer.allocateDirect(64 << 20);
    return (64 << 20) / 4096;
  }

  static String collect() {
    for (int i = 0; i < 20; i++) {
      System.gc();
      spin(5);
    }
    return "done";
  }
}
