import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;

/**
 * Allocates known numbers of objects. Each line of input, or each argument, is a job. The answer to one is what
 * ThreadMXBean says that it allocated, and the nanoseconds that it took.
 */
public class Allocator {
  static final class Small {
    int number;
    Object link;
  }

  static final class Wide {
    long a, b, c, d, e;
  }

  static final class Holder {
    final double[] values;

    Holder(int length) {
      values = new double[length];
    }
  }

  // Stores to these keep the compilers from doing without the objects.
  static final Object[] recent = new Object[1024];
  static final List<Object> kept = new ArrayList<>(10_000);

  static final com.sun.management.ThreadMXBean threads =
      (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();

  static void small(long count) {
    for (long i = 0; i < count; i++) recent[(int) i & 1023] = new Small();
  }

  static void mixed(int count) {
    for (int i = 0; i < count; i++) {
      recent[i & 255] = new Small();
      if (i % 2 == 0) recent[256 + (i & 255)] = new Wide();
      if (i % 4 == 0) recent[512 + (i & 255)] = new short[i % 8 == 0 ? 3 : 50];
      if (i % 5 == 0) recent[768 + (i & 127)] = new Wide[7];
      if (i % 10 == 0) recent[896 + (i & 127)] = new int[201];
    }
  }

  static void holders(int count, int length, boolean keep) {
    for (int i = 0; i < count; i++) {
      Holder holder = new Holder(length);
      recent[0] = holder;
      if (keep) kept.add(holder);
    }
  }

  /** Some arithmetic for each object, which makes about a gigabyte a second. */
  static void toil(int count) {
    int state = 1;
    for (int i = 0; i < count; i++) {
      for (int step = 0; step < 13; step++) state = (state ^ state >>> 7) * 1103515245 + 12345;
      Small small = new Small();
      small.number = state;
      recent[i & 1023] = small;
    }
  }

  static void inThreads(int threadCount, final int each) throws InterruptedException {
    for (int i = 0; i < threadCount; i++) {
      Thread thread = new Thread("short-lived-allocator-" + i) {
        @Override
        public void run() {
          small(each);
        }
      };
      thread.start();
      thread.join();
    }
  }

  static void work(String[] job) throws InterruptedException {
    int count = job.length > 1 ? Integer.parseInt(job[1]) : 0;
    int size = job.length > 2 ? Integer.parseInt(job[2]) : 0;
    switch (job[0]) {
      case "small": small(count); break;
      case "mixed": mixed(count); break;
      case "holders": holders(count, size, false); break;
      case "kept-holders": holders(count, size, true); break;
      case "floats": for (int i = 0; i < count; i++) recent[1] = new float[size]; break;
      case "threads": inThreads(count, size); break;
      case "toil": toil(count); break;
      case "nap": Thread.sleep(count); break;
      case "gc": System.gc(); break;
      default: throw new IllegalArgumentException(job[0]);
    }
  }

  static void answer(String line) throws InterruptedException {
    @SuppressWarnings("deprecation")
    long self = Thread.currentThread().getId();
    long bytes = threads.getThreadAllocatedBytes(self);
    long start = System.nanoTime();
    for (String job : line.split(", ")) work(job.split(" "));
    long elapsed = System.nanoTime() - start;
    System.out.println(threads.getThreadAllocatedBytes(self) - bytes + " " + elapsed);
  }

  public static void main(String[] jobs) throws Exception {
    for (String job : jobs) answer(job);
    if (jobs.length > 0) return;
    System.out.println("ready");
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = input.readLine()) != null; ) answer(line);
  }
}
