import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;

/**
 * A small service for the demo. A pool of workers renders orders and caches them, a ledger behind one lock holds them
 * up now and then, and a job calls System.gc(). It runs until it is ended, or its input is.
 */
public final class Shop {
  private static final BlockingQueue<Integer> orders = new ArrayBlockingQueue<>(64);
  private static final Map<Integer, String> invoices = new ConcurrentHashMap<>();
  private static final Object ledger = new Object();
  private static long booked;

  private interface Step {
    void run() throws InterruptedException;
  }

  public static void main(String[] arguments) throws Exception {
    for (int i = 1; i <= 6; i++) {
      repeat("http-nio-8080-exec-" + i, Shop::serveOrder);
    }
    repeat("order-intake", Shop::takeOrders);
    repeat("ledger-reconciliation", Shop::reconcile);
    repeat("cache-janitor", Shop::tidy);
    System.out.println("ready");
    while (System.in.read() >= 0) {
      // Only the end of the input matters.
    }
  }

  private static void repeat(String name, Step step) {
    Thread thread =
        new Thread(
            () -> {
              try {
                while (true) {
                  step.run();
                }
              } catch (InterruptedException stop) {
                Thread.currentThread().interrupt();
              }
            },
            name);
    thread.setDaemon(true);
    thread.start();
  }

  private static void takeOrders() throws InterruptedException {
    for (int i = 0; i < 20; i++) {
      orders.put(ThreadLocalRandom.current().nextInt(20_000));
    }
    Thread.sleep(5);
  }

  private static void serveOrder() throws InterruptedException {
    int order = orders.take();
    String invoice = "";
    for (int line = 0; line < 80; line++) {
      invoice = invoice.concat("item " + line + " of order " + order + "\n");
    }
    invoices.put(order, invoice);
    synchronized (ledger) {
      booked += invoice.length();
    }
  }

  private static void reconcile() throws InterruptedException {
    Thread.sleep(400);
    synchronized (ledger) {
      Thread.sleep(100);
      booked = 0;
    }
  }

  private static void tidy() throws InterruptedException {
    Thread.sleep(4000);
    System.gc();
  }
}
