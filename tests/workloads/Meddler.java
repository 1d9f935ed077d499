import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.util.concurrent.locks.LockSupport;

/** An agent that keeps retransforming Churn, as one for monitoring might now and then. */
public final class Meddler {
  public static void premain(String options, Instrumentation instrumentation) {
    Thread thread = new Thread(() -> meddle(instrumentation), "meddler");
    thread.setDaemon(true);
    thread.start();
  }

  private static void meddle(Instrumentation instrumentation) {
    try {
      while (true) {
        instrumentation.retransformClasses(Churn.class);
        LockSupport.parkNanos(100_000_000);
      }
    } catch (UnmodifiableClassException failure) {
      Runtime.getRuntime().halt(1);
    }
  }
}
