import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;

/**
 * Causes safepoints on request. It prints "ready", and answers each line of input with "done":
 *
 * <pre>
 * allocate MB   allocates that much, and keeps the last few megabytes alive
 * gc            calls System.gc()
 * dump          takes every thread's stack, which is a safepoint and no collection
 * exit STATUS   exits, as does the end of the input
 * </pre>
 *
 * Arguments are taken as lines that come before the input.
 */
public final class Churn {
  private static final byte[][] recent = new byte[8192][];

  public static void main(String[] arguments) throws IOException {
    for (String line : arguments) {
      obey(line.split(" "));
    }
    System.out.println("ready");
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
    for (String line; (line = input.readLine()) != null; ) {
      obey(line.split(" "));
      System.out.println("done");
    }
  }

  private static void obey(String[] words) {
    switch (words[0]) {
      case "allocate":
        for (long i = 0, count = Long.parseLong(words[1]) * 1024; i < count; i++) {
          recent[(int) (i % recent.length)] = new byte[1008];
        }
        break;
      case "gc":
        System.gc();
        break;
      case "dump":
        Thread.getAllStackTraces();
        break;
      case "exit":
        System.exit(Integer.parseInt(words[1]));
        break;
      default:
        throw new IllegalArgumentException(words[0]);
    }
  }
}
