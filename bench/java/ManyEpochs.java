import heapreel.Reel;
import java.util.SplittableRandom;

/** Cuts a given number of epochs, each of which changes scattered pages. One field is set only in the first. */
public final class ManyEpochs {
  private static final int WRITES_PER_EPOCH = 200;

  static long[][] records = new long[65_536][126];
  static String[] oldest = {"unchanged"};

  public static void main(String[] args) {
    SplittableRandom random = new SplittableRandom(1);
    System.gc();
    for (int epoch = Integer.parseInt(args[0]); epoch > 0; epoch--) {
      for (int write = 0; write < WRITES_PER_EPOCH; write++) {
        records[random.nextInt(records.length)][0]++;
      }
      Reel.mark("step");
    }
  }
}
