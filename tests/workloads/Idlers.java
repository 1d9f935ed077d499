import java.util.concurrent.CountDownLatch;

/** Starts as many threads as its argument says. Ten of them wake a hundred times a second, and the rest never. */
public final class Idlers {
  public static void main(String[] arguments) throws Exception {
    int count = Integer.parseInt(arguments[0]);
    CountDownLatch never = new CountDownLatch(1);
    for (int i = 0; i < count; i++) {
      boolean ticks = i < 10;
      Thread thread =
          new Thread(
              () -> {
                try {
                  while (ticks) {
                    Thread.sleep(10);
                  }
                  never.await();
                } catch (InterruptedException stop) {
                  Thread.currentThread().interrupt();
                }
              },
              (ticks ? "ticking-worker-" : "idle-pool-worker-") + i);
      thread.setDaemon(true);
      thread.start();
    }
    System.out.println("ready");
    while (System.in.read() >= 0) {
      // Only the end of the input matters.
    }
  }
}
