import heapreel.Reel;
import java.util.Random;

/** Keeps the recorder busy until it is killed. Before each mark it prints the mark's name and the counter. */
public class Ticker {
  static final byte[][] BLOCKS = new byte[8][24 << 10];
  static byte[] garbage;
  static long counter;

  public static void main(String[] arguments) throws InterruptedException {
    Random random = new Random(Long.parseLong(arguments[0]));
    for (int mark = 0;; mark++) {
      // Long enough for cuts on the clock to come between the marks.
      for (int step = 0; step < 8; step++) {
        garbage = new byte[32 << 10];
        random.nextBytes(BLOCKS[step]);
        counter += random.nextInt(1000);
        Thread.sleep(2);
      }
      System.out.println(mark + " " + counter);
      Reel.mark(Integer.toString(mark));
      counter++;
    }
  }
}
