import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/**
 * Plants threads in known states. It prints "ready", and answers each line of input with one line:
 *
 * <pre>
 * plant KIND NAME   starts a thread, and answers with its id in the kernel once it is in that state
 * release NAME      lets an allocator or a burner do its work, and answers with the bytes that it allocated
 * rename NAME NEW   renames a thread from another one
 * brief COUNT       runs that many threads to their end, and answers with the bytes that they allocated
 * virtual NAME      mounts a spinning virtual thread, and answers with its id
 * pools             answers with the bytes used in metaspace and the code cache, and the classes loaded
 * gc                calls System.gc()
 * </pre>
 */
public final class States {
  private static final com.sun.management.ThreadMXBean threadBean =
      (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
  private static final Object heldMonitor = new Object();
  private static final ReentrantLock heldLock = new ReentrantLock();
  private static final ReentrantReadWriteLock heldWriteLock = new ReentrantReadWriteLock();
  private static final Map<String, Planted> planted = new HashMap<>();
  private static final LinkedBlockingQueue<Object> keptOpen = new LinkedBlockingQueue<>();
  private static volatile Object escaped;
  private static volatile long spins;

  public static void main(String[] arguments) throws Exception {
    PrintStream output = new PrintStream(System.out, true, "UTF-8");
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
    heldLock.lock();
    heldWriteLock.writeLock().lock();
    synchronized (heldMonitor) {
      output.println("ready");
      for (String line; (line = input.readLine()) != null; ) {
        output.println(obey(line.split(" ", 3)));
      }
    }
  }

  private static Object obey(String[] words) throws Exception {
    switch (words[0]) {
      case "plant":
        planted.put(words[2], new Planted(words[1], words[2]));
        return planted.get(words[2]).begin();
      case "release":
        return planted.get(words[1]).release();
      case "rename":
        planted.get(words[1]).setName(words[2]);
        return "done";
      case "brief":
        return runBriefly(Integer.parseInt(words[1]));
      case "virtual":
        return mountVirtual(words[1]);
      case "pools":
        return usedIn("Metaspace") + " " + usedIn("Code") + " "
            + ManagementFactory.getClassLoadingMXBean().getTotalLoadedClassCount();
      case "gc":
        System.gc();
        return "done";
      default:
        throw new IllegalArgumentException(words[0]);
    }
  }

  private static final class Planted extends Thread {
    private final String kind;
    private final CountDownLatch released = new CountDownLatch(1);
    private volatile String tid;
    private volatile boolean worked;

    Planted(String kind, String name) {
      super(name);
      this.kind = kind;
      setDaemon(true);
    }

    String begin() throws Exception {
      start();
      boolean staysRunnable = kind.equals("spin") || kind.equals("socket") || kind.equals("churn");
      while (tid == null || !(staysRunnable || getState() != State.RUNNABLE && isAsleep())) {
        Thread.sleep(1);
      }
      return tid;
    }

    long release() throws Exception {
      long before = threadBean.getThreadAllocatedBytes(getId());
      released.countDown();
      while (!worked || getState() != State.WAITING || !isAsleep()) {
        Thread.sleep(1);
      }
      return threadBean.getThreadAllocatedBytes(getId()) - before;
    }

    private boolean isAsleep() throws Exception {
      return new String(Files.readAllBytes(Paths.get("/proc/self/task", tid, "stat")), "UTF-8").contains(") S ");
    }

    @Override
    public void run() {
      try {
        String ownTid = Paths.get("/proc/thread-self").toRealPath().getFileName().toString();
        Socket socket = kind.equals("socket") ? connectToSilence() : null;
        tid = ownTid;
        if (socket != null) {
          socket.getInputStream().read();
        }
        enterState();
      } catch (Exception failure) {
        throw new IllegalStateException(failure);
      }
    }

    private void enterState() throws Exception {
      switch (kind) {
        case "spin":
          spin();
          break;
        case "churn":
          while (true) {
            escaped = new byte[1024];
          }
        case "monitor":
          synchronized (heldMonitor) {
            break;
          }
        case "lock":
          heldLock.lock();
          break;
        case "read-lock":
          heldWriteLock.readLock().lock();
          break;
        case "wait":
          synchronized (released) {
            while (true) {
              released.wait();
            }
          }
        case "queue":
          new LinkedBlockingQueue<Object>().take();
          break;
        case "latch":
          released.await();
          break;
        case "sleep":
          Thread.sleep(Long.MAX_VALUE);
          break;
        default:
          released.await();
          work();
          worked = true;
          while (true) {
            LockSupport.park();
          }
      }
    }

    private void work() {
      if (kind.equals("allocator")) {
        allocate(200_000);
        escaped = new long[1 << 20];
        return;
      }
      while (threadBean.getCurrentThreadCpuTime() < 400_000_000L) {
        for (int i = 0; i < 100_000; i++) {
          spins++;
        }
      }
    }
  }

  private static Socket connectToSilence() throws Exception {
    ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
    Socket socket = new Socket(server.getInetAddress(), server.getLocalPort());
    keptOpen.add(server);
    return socket;
  }

  private static void spin() {
    while (true) {
      spins++;
    }
  }

  private static void allocate(int count) {
    for (int i = 0; i < count; i++) {
      escaped = new byte[1000];
    }
  }

  private static long runBriefly(int count) throws InterruptedException {
    long[] total = {0};
    for (int i = 0; i < count; i++) {
      Thread thread =
          new Thread(
              () -> {
                allocate(1000);
                total[0] += threadBean.getThreadAllocatedBytes(Thread.currentThread().getId());
              },
              "a-brief-thread-with-a-long-name-\u03bb-" + i);
      thread.start();
      thread.join();
    }
    return total[0];
  }

  // By reflection, since this is compiled for JDK 8.
  private static long mountVirtual(String name) throws Exception {
    CountDownLatch running = new CountDownLatch(1);
    Runnable task =
        () -> {
          Thread.currentThread().setName(name);
          running.countDown();
          spin();
        };
    Thread thread = (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task);
    running.await();
    return thread.getId();
  }

  private static long usedIn(String prefix) {
    long used = 0;
    for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
      used += pool.getName().startsWith(prefix) ? pool.getUsage().getUsed() : 0;
    }
    return used;
  }
}
