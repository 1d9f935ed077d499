/** Spends 70% of its time in one method and 30% in another, whose loops have safepoint polls. */
public final class Split {
  private static volatile long sink;

  public static void main(String[] arguments) throws Exception {
    Thread worker = new Thread(Split::work, "splitter");
    worker.setDaemon(true);
    worker.start();
    while (System.in.read() >= 0) {
      // Only the end of the input matters.
    }
  }

  private static void work() {
    long warm = System.nanoTime() + 400_000_000;
    while (System.nanoTime() < warm) {
      both();
    }
    System.out.println("ready");
    while (true) {
      both();
    }
  }

  private static void both() {
    sink = thirty(seventy(sink | 1));
  }

  private static long seventy(long x) {
    for (int left = 7000; left > 0; left -= 1 + (int) (x >>> 63)) {
      x = x * 6364136223846793005L + 1442695040888963407L;
    }
    return x;
  }

  private static long thirty(long x) {
    for (int left = 3000; left > 0; left -= 1 + (int) (x >>> 63)) {
      x = x * 6364136223846793005L + 1442695040888963407L;
    }
    return x;
  }
}
