import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/**
 * Allocates at a steady pace, with whatever is wrong that its arguments ask for. Each is NAME=NUMBER,
 * and the first of a name counts:
 *
 * <pre>
 * allocate    megabytes in all
 * pace        megabytes a second; as fast as it can if 0
 * keep        megabytes that are alive from start to end
 * linger      the last so many kilobytes that were allocated stay alive
 * leak        kilobytes of each megabyte are never let go
 * burst       megabytes that come alive at once halfway through, and then die
 * array       kilobytes in each object
 * collect     calls System.gc() after every so many megabytes
 * load        class loaders for each megabyte, each with a class
 * hold        if 1, the class loaders are never let go
 * wait        if 1, prints "ready" and waits for the end of its input before it starts
 * </pre>
 *
 * It prints the bytes that it allocated, by the JVM's own count.
 */
public final class HeapFaults {
  private static final List<Object> held = new ArrayList<>();
  private static String[] settings;

  public static void main(String[] arguments) throws IOException {
    settings = arguments;
    int kilobytes = setting("array", 1);
    int pace = setting("pace", 0);
    int leak = setting("leak", 0);
    int collect = setting("collect", 0);
    int load = setting("load", 0);
    boolean hold = setting("hold", 0) == 1;
    byte[][] lingering = new byte[Math.max(setting("linger", 64) / kilobytes, 1)][];
    byte[] classFile = ownClassFile();
    if (setting("wait", 0) == 1) {
      System.out.println("ready");
      System.in.read();
    }
    keep(setting("keep", 0) * 1024);

    long start = System.nanoTime();
    long objects = 0;
    for (int megabyte = 1, total = setting("allocate", 100); megabyte <= total; megabyte++) {
      for (; objects * kilobytes < megabyte * 1024L; objects++) {
        lingering[(int) (objects % lingering.length)] = kilobytes(kilobytes);
      }
      keep(leak);
      for (int i = 0; i < load; i++) {
        Class<?> copy = new Loader().define(classFile);
        if (hold) {
          held.add(copy);
        }
      }
      if (megabyte == total / 2) {
        int before = held.size();
        keep(setting("burst", 0) * 1024);
        held.subList(before, held.size()).clear();
      }
      if (collect > 0 && megabyte % collect == 0) {
        System.gc();
      }
      while (pace > 0 && System.nanoTime() - start < megabyte * 1_000_000_000L / pace) {
        LockSupport.parkNanos(100_000);
      }
    }
    com.sun.management.ThreadMXBean threads =
        (com.sun.management.ThreadMXBean) java.lang.management.ManagementFactory.getThreadMXBean();
    System.out.println(threads.getThreadAllocatedBytes(Thread.currentThread().getId()));
  }

  private static int setting(String name, int otherwise) {
    for (String setting : settings) {
      if (setting.startsWith(name + "=")) {
        return Integer.parseInt(setting.substring(name.length() + 1));
      }
    }
    return otherwise;
  }

  private static void keep(int kilobytes) {
    for (int i = 0; i < kilobytes; i++) {
      held.add(kilobytes(1));
    }
  }

  /** An array that takes exactly that much, with its header. */
  private static byte[] kilobytes(int count) {
    return new byte[count * 1024 - 16];
  }

  private static byte[] ownClassFile() throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (InputStream input = HeapFaults.class.getResourceAsStream("HeapFaults.class")) {
      for (int next; (next = input.read()) >= 0; ) {
        bytes.write(next);
      }
    }
    return bytes.toByteArray();
  }

  private static final class Loader extends ClassLoader {
    Class<?> define(byte[] classFile) {
      return defineClass(null, classFile, 0, classFile.length);
    }
  }
}
