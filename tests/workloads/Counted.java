import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/**
 * Does known amounts of what performance counters count, on its main thread, and is otherwise idle. It prints "ready",
 * and answers each line of input with "done":
 *
 * <pre>
 * spin MILLIONS      takes that many steps of a random number generator
 * chase MILLIONS     takes that many steps through 256 MiB, each of which misses the caches
 * touch MB           touches that much fresh memory
 * hire THREADS MB    starts that many threads named "temp" in turn, each of which touches that much and exits
 * </pre>
 */
public final class Counted {
  private static final List<ByteBuffer> touched = new ArrayList<>();
  private static int[] cycle;
  private static volatile long result;

  public static void main(String[] arguments) throws IOException, InterruptedException {
    System.out.println("ready");
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
    for (String line; (line = input.readLine()) != null; ) {
      String[] words = line.split(" ");
      int count = Integer.parseInt(words[1]);
      switch (words[0]) {
        case "spin":
          spin(count * 1_000_000L);
          break;
        case "chase":
          chase(count * 1_000_000L);
          break;
        case "touch":
          touch(count);
          break;
        case "hire":
          for (int i = 0; i < count; i++) {
            Thread temp = new Thread(() -> touch(Integer.parseInt(words[2])), "temp");
            temp.start();
            temp.join();
          }
          break;
        default:
          throw new IllegalArgumentException(words[0]);
      }
      System.out.println("done");
    }
  }

  private static void spin(long steps) {
    long state = 1;
    for (long i = 0; i < steps; i++) {
      state ^= state << 13;
      state ^= state >>> 7;
      state ^= state << 17;
    }
    result = state;
  }

  private static void chase(long steps) {
    if (cycle == null) {
      cycle = new int[64 << 20];
      Random random = new Random(1);
      for (int i = 16; i < cycle.length; i += 16) {
        int other = random.nextInt(i / 16) * 16;
        cycle[i] = cycle[other];
        cycle[other] = i;
      }
    }
    int at = 0;
    for (long i = 0; i < steps; i++) {
      at = cycle[at];
    }
    result = at;
  }

  // The JVM zeroes a direct buffer, which faults each of its pages in.
  private static void touch(int megabytes) {
    touched.add(ByteBuffer.allocateDirect(megabytes << 20));
  }
}
