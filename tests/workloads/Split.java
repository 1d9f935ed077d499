import java.util.Random;

/**
 * Spends about 70% of its time in one method and 30% in another, whose loops have safepoint polls. It answers each
 * line of input with the share of the first since it was ready, by its own clock.
 */
public final class Split {
  private static final Random random = new Random(1);
  private static volatile long sink;
  private static volatile long seventyNanos;
  private static volatile long thirtyNanos;

  public static void main(String[] arguments) throws Exception {
    Thread worker = new Thread(Split::work, "splitter");
    worker.setDaemon(true);
    worker.start();
    for (int next; (next = System.in.read()) >= 0; ) {
      if (next == '\n') {
        System.out.println((double) seventyNanos / (seventyNanos + thirtyNanos));
      }
    }
  }

  private static void work() {
    long warm = System.nanoTime() + 400_000_000;
    while (System.nanoTime() < warm) {
      both();
    }
    seventyNanos = 0;
    thirtyNanos = 0;
    System.out.println("ready");
    while (true) {
      both();
    }
  }

  // Rounds of one length could keep step with the samples.
  private static void both() {
    int tenth = 1000 + random.nextInt(2000);
    long start = System.nanoTime();
    long x = seventy(sink | 1, 7 * tenth);
    long middle = System.nanoTime();
    sink = thirty(x, 3 * tenth);
    long end = System.nanoTime();
    // A round that lost its CPU says nothing of the time on one.
    if (end - start < 1_000_000) {
      seventyNanos += middle - start;
      thirtyNanos += end - middle;
    }
  }

  private static long seventy(long x, int rounds) {
    for (int left = rounds; left > 0; left -= 1 + (int) (x >>> 63)) {
      x = x * 6364136223846793005L + 1442695040888963407L;
    }
    return x;
  }

  private static long thirty(long x, int rounds) {
    for (int left = rounds; left > 0; left -= 1 + (int) (x >>> 63)) {
      x = x * 6364136223846793005L + 1442695040888963407L;
    }
    return x;
  }
}
