import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Two threads hand a turn back and forth, blocking as the argument says: park, condition or monitor. Each line of input
 * is a number of round trips, and is answered with the nanoseconds that they took per context switch.
 */
public final class PingPong {
  private static final Object monitor = new Object();
  private static final ReentrantLock lock = new ReentrantLock();
  private static final Condition changed = lock.newCondition();
  private static final Thread[] players = new Thread[2];
  private static volatile int turn;
  private static volatile long switches;

  public static void main(String[] arguments) throws Exception {
    System.out.println("ready");
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
    for (String line; (line = input.readLine()) != null; ) {
      int trips = Integer.parseInt(line);
      switches = 0;
      for (int i = 0; i < 2; i++) {
        int me = i;
        players[i] = new Thread(() -> play(arguments[0], me, trips), "player-" + i);
      }
      long start = System.nanoTime();
      players[0].start();
      players[1].start();
      players[0].join();
      players[1].join();
      System.out.println((System.nanoTime() - start) / switches);
    }
  }

  private static void play(String blocking, int me, int trips) {
    try {
      for (int i = 0; i < trips; i++) {
        if (blocking.equals("park")) {
          byPark(me);
        } else if (blocking.equals("condition")) {
          byCondition(me);
        } else {
          byMonitor(me);
        }
      }
      countSwitches();
    } catch (Exception failure) {
      throw new IllegalStateException(failure);
    }
  }

  private static void byPark(int me) {
    while (turn != me) {
      LockSupport.park(monitor);
    }
    turn = 1 - me;
    LockSupport.unpark(players[1 - me]);
  }

  private static void byCondition(int me) throws InterruptedException {
    lock.lock();
    try {
      while (turn != me) {
        changed.await();
      }
      turn = 1 - me;
      changed.signal();
    } finally {
      lock.unlock();
    }
  }

  private static void byMonitor(int me) throws InterruptedException {
    synchronized (monitor) {
      while (turn != me) {
        monitor.wait();
      }
      turn = 1 - me;
      monitor.notify();
    }
  }

  private static synchronized void countSwitches() throws Exception {
    for (String line : Files.readAllLines(Paths.get("/proc/thread-self/status"))) {
      if (line.contains("ctxt_switches")) {
        switches += Long.parseLong(line.split("\\s+")[1]);
      }
    }
  }
}
