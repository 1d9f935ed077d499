import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/**
 * A server: Service THREADS REQUESTS_A_SECOND. Its requests go to each thread in turn. It prints "ready", and answers
 * each line of input with one:
 *
 * <pre>
 * first MS NAME    has a thread of that name use that much CPU time in firstHalf
 * second MS NAME   likewise in secondHalf, which allocates
 * jobs COUNT       runs that many threads, whose names have nothing in common
 * gc               calls System.gc()
 * beans            gives the MXBeans' figures as JSON
 * </pre>
 */
public final class Service {
  private static final Map<Integer, String> cache = new ConcurrentHashMap<>();
  private static volatile Object escaped;
  private static volatile long result;

  public static void main(String[] arguments) throws Exception {
    startServing(Integer.parseInt(arguments[0]), Integer.parseInt(arguments[1]));
    System.out.println("ready");
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
    for (String line; (line = input.readLine()) != null; ) {
      System.out.println(obey(line.split(" ", 3)));
    }
    System.exit(0);
  }

  private static void startServing(int threads, int rate) {
    AtomicInteger numbers = new AtomicInteger();
    ThreadPoolExecutor pool =
        new ThreadPoolExecutor(
            threads, threads, 0, TimeUnit.SECONDS, new LinkedBlockingQueue<>(),
            task -> new Thread(task, "http-nio-8080-exec-" + numbers.incrementAndGet()));
    pool.prestartAllCoreThreads();
    Runnable accept =
        () -> {
          for (int request = 0; rate > 0; request++) {
            int customer = request % 5000;
            pool.execute(() -> serve(customer));
            LockSupport.parkNanos(1_000_000_000L / rate);
          }
        };
    new Thread(accept, "acceptor").start();
  }

  private static void serve(int customer) {
    Map<String, Integer> basket = new TreeMap<>();
    for (int item = 0; item < 200; item++) {
      basket.put(String.format("item-%d-of-%d", item, customer), item);
    }
    cache.put(customer, basket.toString().substring(0, 1000));
  }

  private static String obey(String[] words) throws InterruptedException {
    switch (words[0]) {
      case "first":
        return spend(Long.parseLong(words[1]), words[2], Service::firstHalf);
      case "second":
        return spend(Long.parseLong(words[1]), words[2], Service::secondHalf);
      case "jobs":
        for (int i = 0; i < Integer.parseInt(words[1]); i++) {
          spend(0, "job-" + (char) ('a' + i % 26) + (char) ('a' + i / 26 % 26), Service::firstHalf);
        }
        return "done";
      case "gc":
        System.gc();
        return "done";
      case "beans":
        return beans();
      default:
        throw new IllegalArgumentException(words[0]);
    }
  }

  private static String spend(long millis, String name, Runnable work) throws InterruptedException {
    Runnable spend =
        () -> {
          while (ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() < millis * 1_000_000) {
            work.run();
          }
        };
    Thread thread = new Thread(spend, name);
    thread.start();
    thread.join();
    return "done";
  }

  private static void firstHalf() {
    long value = result;
    for (int i = 0; i < 1_000_000; i++) {
      value = value * 31 + (value >>> 7) + i;
    }
    result = value;
  }

  private static void secondHalf() {
    for (int i = 0; i < 1000; i++) {
      long[] numbers = new long[128];
      for (int j = 1; j < numbers.length; j++) {
        numbers[j] = (numbers[j - 1] + i) % (j + 7);
      }
      escaped = numbers;
    }
  }

  private static String beans() {
    List<String> members = new ArrayList<>();
    for (GarbageCollectorMXBean collector : ManagementFactory.getGarbageCollectorMXBeans()) {
      members.add("\"" + collector.getName() + "\":" + collector.getCollectionCount());
    }
    for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
      members.add("\"" + pool.getName() + "\":" + pool.getUsage().getUsed());
    }
    members.add("\"threads\":" + ManagementFactory.getThreadMXBean().getThreadCount());
    members.add("\"classes\":" + ManagementFactory.getClassLoadingMXBean().getTotalLoadedClassCount());
    return "{" + String.join(",", members) + "}";
  }
}
