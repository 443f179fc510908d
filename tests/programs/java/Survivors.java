import heapreel.Reel;
import java.util.Random;

/** Replaces old objects here and there, which is what makes G1 evacuate old regions. Prints how many each round did. */
public class Survivors {
  static final class Item {
    final int id;
    final byte[] ballast = new byte[200];

    Item(int id) {
      this.id = id;
    }
  }

  static final Item[] ITEMS = new Item[40_000];

  public static void main(String[] arguments) {
    Random random = new Random(1);
    int next = 0;
    while (next < ITEMS.length) {
      ITEMS[next] = new Item(next++);
    }
    Reel.mark("0");
    for (int round = 1; round <= 8; round++) {
      int replaced = 0;
      for (int index = 0; index < ITEMS.length; index++) {
        if (random.nextInt(4) == 0) {
          ITEMS[index] = new Item(next++);
          replaced++;
        }
      }
      for (int collection = 0; collection < 4; collection++) {
        YoungCollection.run();
      }
      Reel.mark(Integer.toString(round));
      System.out.println(replaced);
    }
  }
}
