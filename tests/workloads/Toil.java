import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.concurrent.locks.LockSupport;

/**
 * Computes, allocates or hands a turn back and forth, at a given depth of stack. Each line of input is a number of
 * milliseconds, and is answered with the rounds of work that it did in each second of them.
 */
public final class Toil {
  private static final Object[] kept = new Object[64];
  private static volatile long sink;
  private static volatile Thread turn;
  private static Thread main;
  private static Thread partner;

  public static void main(String[] arguments) throws Exception {
    String job = arguments[0];
    int depth = Integer.parseInt(arguments[1]);
    turn = main = Thread.currentThread();
    partner = new Thread(() -> descend("answer", depth, 0), "partner");
    partner.setDaemon(true);
    partner.start();
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
    for (String line; (line = input.readLine()) != null; ) {
      long start = System.nanoTime();
      long rounds = 0;
      // In slices, so that the frames below are compiled too.
      for (long end = start + Long.parseLong(line) * 1_000_000; System.nanoTime() < end; ) {
        rounds += descend(job, depth, 100);
      }
      System.out.println(rounds * 1e9 / (System.nanoTime() - start));
    }
  }

  private static int descend(String job, int depth, int rounds) {
    if (depth > 1) {
      return descend(job, depth - 1, rounds);
    }
    while (job.equals("answer")) {
      pass(partner, main);
    }
    for (int i = 0; i < rounds; i++) {
      if (job.equals("compute")) {
        compute();
      } else if (job.equals("allocate")) {
        allocate();
      } else {
        pass(main, partner);
      }
    }
    return rounds;
  }

  private static void compute() {
    long x = sink;
    for (int i = 0; i < 1000; i++) {
      x = x * 6364136223846793005L + (x >>> 29);
    }
    sink = x + 1;
  }

  /** 16 KiB a round. */
  private static void allocate() {
    Object[] recent = new Object[16];
    for (int i = 0; i < recent.length; i++) {
      recent[i] = new byte[1008];
    }
    kept[0] = recent;
  }

  private static void pass(Thread self, Thread other) {
    while (turn != self) {
      LockSupport.park();
    }
    turn = other;
    LockSupport.unpark(other);
  }
}
