import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;

/**
 * Fills the old space, and then causes young collections in which nearly nothing survives. It prints "ready", and
 * answers each line of input with the bytes in use in the old space:
 *
 * <pre>
 * fill MB             adds that much to the old space, in objects of 512 bytes
 * dry N               causes N young collections, and leaves the old space alone
 * dirty N CARDS       likewise, but before each it writes to that many cards, with no young object
 * normal N OBJECTS    likewise, but before each it replaces the young object that each of that many old ones holds
 * array N SLOTS       likewise, but before each it writes to every card of one array of that length, which must be
 *                     too large for eden
 * dump N              takes every thread's stack N times, which is a safepoint and no collection
 * pace MS             takes about that long to fill eden from now on. 0 is as fast as it can
 * </pre>
 *
 * Arguments are taken as lines that come before the input. Run it with -XX:MaxTenuringThreshold=1.
 */
public final class CardScan {
  private static final int SLOTS = 124; // With its header and compressed references, such an array is 512 bytes.
  private static final int PER_SHELF = 2048;
  private static final int GARBAGE_BYTES = 16 << 10;

  private static final Object[][][] shelves = new Object[1 << 16][][];
  private static int filledShelves;
  private static long paceNanos;
  private static volatile Object garbage;
  private static final List<GarbageCollectorMXBean> collectors = ManagementFactory.getGarbageCollectorMXBeans();

  public static void main(String[] arguments) throws IOException {
    for (String line : arguments) {
      obey(line.split(" "));
    }
    System.out.println("ready");
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
    for (String line; (line = input.readLine()) != null; ) {
      obey(line.split(" "));
      System.out.println(pool("Old", "Tenured").getUsage().getUsed());
    }
  }

  private static void obey(String[] words) {
    int count = Integer.parseInt(words[1]);
    switch (words[0]) {
      case "fill":
        fill(count);
        break;
      case "pace":
        paceNanos = count * 1_000_000L;
        break;
      case "dump":
        for (int i = 0; i < count; i++) {
          Thread.getAllStackTraces();
        }
        break;
      case "dry":
        collect(count, () -> {});
        break;
      case "dirty":
        collect(count, () -> dirty(Integer.parseInt(words[2])));
        break;
      case "normal":
        collect(count, () -> replace(Integer.parseInt(words[2])));
        break;
      case "array":
        Object[] array = new Object[Integer.parseInt(words[2])];
        collect(count, () -> Arrays.fill(array, shelves));
        break;
      default:
        throw new IllegalArgumentException(words[0]);
    }
  }

  private static void fill(int megabytes) {
    for (int i = 0; i < megabytes; i++) {
      Object[][] shelf = new Object[PER_SHELF][];
      for (int j = 0; j < PER_SHELF; j++) {
        shelf[j] = new Object[SLOTS];
      }
      shelves[filledShelves++] = shelf;
    }
    collect(4, () -> {});
  }

  // Two objects of a card's size cannot have the same slot on one card.
  private static void dirty(int cards) {
    long step = (long) filledShelves * PER_SHELF / cards;
    for (int i = 0; i < cards; i++) {
      Object[] holder = holder(i * step);
      holder[SLOTS / 2] = shelves;
    }
  }

  private static void replace(int objects) {
    for (int i = 0; i < objects; i++) {
      holder(ThreadLocalRandom.current().nextLong((long) filledShelves * PER_SHELF))[SLOTS / 2] = new long[1];
    }
  }

  private static Object[] holder(long index) {
    return shelves[(int) (index / PER_SHELF)][(int) (index % PER_SHELF)];
  }

  private static void collect(int times, Runnable before) {
    long pieces = paceNanos == 0 ? 1 : Math.max(pool("Eden").getUsage().getCommitted() / GARBAGE_BYTES, 1);
    for (int i = 0; i < times; i++) {
      long start = System.nanoTime();
      before.run();
      for (long earlier = collections(), piece = 0; collections() == earlier; piece++) {
        garbage = new byte[GARBAGE_BYTES];
        long early = start + paceNanos * piece / pieces - System.nanoTime();
        if (early > 1_000_000) {
          LockSupport.parkNanos(early);
        }
      }
    }
  }

  private static long collections() {
    long count = 0;
    for (GarbageCollectorMXBean collector : collectors) {
      count += collector.getCollectionCount();
    }
    return count;
  }

  private static MemoryPoolMXBean pool(String... names) {
    for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
      for (String name : names) {
        if (pool.getName().contains(name)) {
          return pool;
        }
      }
    }
    throw new IllegalStateException("this collector has no generations");
  }
}
