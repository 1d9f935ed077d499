import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;

/**
 * Sets up the causes of slow pauses. It prints "ready", and answers each line of input with "done":
 *
 * <pre>
 * keep MB     keeps that many more megabytes of small objects alive
 * arrays MB   likewise, in arrays of a kilobyte, which are quick to copy
 * gc COUNT    calls System.gc() that often, a little apart
 * young       allocates until there has been a collection
 * loop COUNT  starts a thread that never waits, but runs loops of that many million rounds with an int for a counter
 * huge MB     keeps one array of that size
 * idle COUNT  starts that many threads that wait, deep in their stacks
 * dump COUNT  takes every thread's stack that often, from a thread of its own
 * </pre>
 */
public final class SlowPauses {
  private static final List<Object> kept = new ArrayList<>();
  private static volatile Object escaped;
  private static volatile long result;

  public static void main(String[] arguments) throws Exception {
    System.out.println("ready");
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
    for (String line; (line = input.readLine()) != null; ) {
      String[] words = line.split(" ");
      obey(words[0], words.length > 1 ? Integer.parseInt(words[1]) : 0);
      System.out.println("done");
    }
  }

  private static void obey(String command, int count) throws Exception {
    switch (command) {
      case "keep":
        keep(count, 16);
        break;
      case "arrays":
        keep(count, 1008);
        break;
      case "gc":
        for (int i = 0; i < count; i++) {
          System.gc();
          Thread.sleep(7);
        }
        break;
      case "young":
        for (long before = collections(); collections() == before; ) {
          allocate(1);
        }
        break;
      case "loop":
        startLoop(count * 1_000_000);
        break;
      case "huge":
        kept.add(new byte[count << 20]);
        break;
      case "idle":
        CountDownLatch waiting = new CountDownLatch(count);
        for (int i = 0; i < count; i++) {
          start("idle-" + i, () -> waitAtDepth(100, waiting));
        }
        waiting.await();
        break;
      case "dump":
        start("monitoring-agent", () -> dump(count)).join();
        break;
      default:
        throw new IllegalArgumentException(command);
    }
  }

  private static Thread start(String name, Runnable work) {
    Thread thread = new Thread(work, name);
    thread.setDaemon(true);
    thread.start();
    return thread;
  }

  private static void keep(int megabytes, int size) {
    for (int i = 0; i < megabytes; i++) {
      byte[][] arrays = new byte[(1 << 20) / (size + 16)][];
      for (int j = 0; j < arrays.length; j++) {
        arrays[j] = new byte[size];
      }
      kept.add(arrays);
    }
  }

  private static void allocate(int megabytes) {
    for (int i = 0; i < megabytes * 64; i++) {
      escaped = new byte[16 << 10];
    }
  }

  private static long collections() {
    return java.lang.management.ManagementFactory.getGarbageCollectorMXBeans().stream()
        .mapToLong(bean -> bean.getCollectionCount())
        .sum();
  }

  private static void startLoop(int rounds) throws InterruptedException {
    for (int i = 0; i < 50_000; i++) {
      result += crunch(200);
    }
    CountDownLatch started = new CountDownLatch(1);
    start(
        "number-cruncher",
        () -> {
          started.countDown();
          while (true) {
            result += crunch(rounds);
          }
        });
    started.await();
  }

  private static long crunch(int rounds) {
    long value = 1;
    for (int i = 0; i < rounds; i++) {
      value = value * 6364136223846793005L + (value >>> 29) + i;
    }
    return value;
  }

  private static void waitAtDepth(int depth, CountDownLatch waiting) {
    if (depth > 0) {
      waitAtDepth(depth - 1, waiting);
      return;
    }
    waiting.countDown();
    while (true) {
      java.util.concurrent.locks.LockSupport.park();
    }
  }

  private static void dump(int count) {
    for (int i = 0; i < count; i++) {
      escaped = Thread.getAllStackTraces();
    }
  }
}
