import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.reflect.Method;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;

/**
 * Starts threads in great numbers. It prints "ready", and answers each line of input with the seconds that it took:
 *
 * <pre>
 * idle COUNT     threads that wait for ever
 * brief COUNT    threads that end at once, as fast as they can be started
 * virtual COUNT  virtual threads that wait for ever, and then one that spins
 * strings COUNT  no threads, but that many Strings of digits, which are garbage at once
 * </pre>
 */
public final class Crowds {
  private static volatile Object sink;

  public static void main(String[] arguments) throws Exception {
    System.out.println("ready");
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
    for (String line; (line = input.readLine()) != null; ) {
      String[] words = line.split(" ");
      long start = System.nanoTime();
      Crowds.class.getDeclaredMethod(words[0], int.class).invoke(null, Integer.parseInt(words[1]));
      System.out.println((System.nanoTime() - start) / 1e9);
    }
    Runtime.getRuntime().halt(0);
  }

  static void idle(int count) throws InterruptedException {
    CountDownLatch started = new CountDownLatch(count);
    for (int i = 0; i < count; i++) {
      new Thread(null, () -> waitForEver(started), "one-of-a-great-crowd-" + i, 256 << 10).start();
    }
    started.await();
  }

  static void brief(int count) throws InterruptedException {
    int atOnce = 64;
    Semaphore room = new Semaphore(atOnce);
    for (int i = 0; i < count; i++) {
      room.acquire();
      Runnable work =
          () -> {
            sink = new byte[1008];
            room.release();
          };
      new Thread(null, work, "here-and-gone-again-" + i, 256 << 10).start();
    }
    room.acquire(atOnce);
  }

  static void strings(int count) {
    for (int i = 0; i < count; i++) {
      sink = Integer.toString(i);
    }
  }

  // By reflection, since this is compiled for JDK 8.
  static void virtual(int count) throws Exception {
    Method start = Thread.class.getMethod("startVirtualThread", Runnable.class);
    CountDownLatch started = new CountDownLatch(count);
    Runnable waiter = () -> waitForEver(started);
    for (int i = 0; i < count; i++) {
      start.invoke(null, waiter);
    }
    started.await();
    CountDownLatch spinning = new CountDownLatch(1);
    Runnable spinner = () -> spin(spinning);
    start.invoke(null, spinner);
    spinning.await();
  }

  private static void waitForEver(CountDownLatch started) {
    started.countDown();
    while (true) {
      LockSupport.park();
    }
  }

  private static void spin(CountDownLatch spinning) {
    Thread.currentThread().setName("the-busy-one");
    spinning.countDown();
    for (long i = 0; ; i++) {
      sink = i;
    }
  }
}
