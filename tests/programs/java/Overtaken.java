/**
 * Waits below a compiled frame that has since been deoptimised, given -Xbatch and a threshold under 20,000. It says
 * "waiting", and ends with its input.
 */
public class Overtaken {
  static class Step {
    int size() {
      return 1;
    }
  }

  static final class LongStep extends Step {
    @Override
    int size() {
      return 2;
    }
  }

  static void pause(boolean wait) throws Exception {
    if (wait) {
      // Compiled code took Step.size() to have no override.
      Class.forName("Overtaken$LongStep");
      System.out.println("waiting");
      System.in.read();
    }
  }

  static int inner(Step step, boolean wait) throws Exception {
    int size = step.size();
    pause(wait); // inner
    return size + step.size();
  }

  static int outer(Step step, boolean wait) throws Exception {
    return inner(step, wait) + 1; // outer
  }

  public static void main(String[] arguments) throws Exception {
    Step step = new Step();
    for (int count = 0; count < 20_000; count++) {
      outer(step, false);
    }
    outer(step, true); // main
  }
}
