import java.io.ByteArrayOutputStream;
import java.util.Scanner;
import javax.tools.ToolProvider;

/** Runs javac with its own arguments at each line of input, as a build daemon does, and answers with builds a second. */
public final class Recompile {
  public static void main(String[] arguments) throws Exception {
    ByteArrayOutputStream notes = new ByteArrayOutputStream();
    try (Scanner input = new Scanner(System.in, "UTF-8")) {
      for (; input.hasNextLine(); input.nextLine()) {
        long start = System.nanoTime();
        if (ToolProvider.getSystemJavaCompiler().run(null, null, notes, arguments) != 0) {
          throw new IllegalStateException(notes.toString());
        }
        System.out.println(1e9 / (System.nanoTime() - start));
      }
    }
  }
}
