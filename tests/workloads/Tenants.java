import java.io.DataInputStream;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;

/**
 * Loads one class after another, for as many seconds as its first argument says, and as many milliseconds apart as any
 * second says. They differ only in their names, so each fits exactly where the last was. Each runs on a thread
 * of its own name, and is then unloaded.
 */
public final class Tenants {
  public static final class Tenant00000 implements Runnable {
    static volatile long sink;

    @Override
    public void run() {
      for (long end = System.nanoTime() + 12_000_000; System.nanoTime() < end; ) {
        sink = work(sink);
      }
    }

    private static long work(long x) {
      for (int i = 0; i < 200; i++) {
        x = x * 31 + (x >>> 7) + i;
      }
      return x;
    }
  }

  private static final class Loader extends ClassLoader {
    Class<?> define(byte[] bytes) {
      return defineClass(null, bytes, 0, bytes.length);
    }
  }

  public static void main(String[] arguments) throws Exception {
    String template;
    try (InputStream in = Tenants.class.getResourceAsStream("Tenants$Tenant00000.class")) {
      byte[] bytes = new byte[in.available()];
      new DataInputStream(in).readFully(bytes);
      template = new String(bytes, StandardCharsets.ISO_8859_1);
    }
    long end = System.nanoTime() + Long.parseLong(arguments[0]) * 1_000_000_000;
    for (int i = 1; System.nanoTime() < end; i++) {
      String name = String.format("Tenant%05d", i);
      host(name, template.replace("Tenant00000", name).getBytes(StandardCharsets.ISO_8859_1));
      Thread.sleep(arguments.length > 1 ? Long.parseLong(arguments[1]) : 0);
      // Now and then it goes on long enough for some samples to be beyond doubt.
      if (i % 16 < 12) {
        System.gc();
      }
    }
    System.out.println(java.lang.management.ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount());
  }

  private static void host(String name, byte[] bytes) throws Exception {
    Thread thread = new Thread((Runnable) new Loader().define(bytes).getConstructor().newInstance(), name);
    thread.start();
    thread.join();
  }
}
