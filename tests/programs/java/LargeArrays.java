import heapreel.Reel;
import java.util.Random;

/**
 * Changes a few elements of two large arrays in each epoch, among collections, and prints "ARRAY MARK INDEX" for each.
 */
public class LargeArrays {
  static final int ROUNDS = 8;
  static final long[] NUMBERS = new long[300_000];
  static final Object[] OBJECTS = new Object[60_000];

  static class Item {
    final int id;

    Item(int id) {
      this.id = id;
    }
  }

  /** Both ends, and then near the start and anywhere by turns. */
  static int index(Random random, int round, int length) {
    return round == 0 ? 0 : round == 1 ? length - 1 : random.nextInt(round % 3 == 0 ? length : 4000);
  }

  public static void main(String[] args) {
    Random random = new Random(1);
    for (int index = 0; index < OBJECTS.length; index += 7) {
      OBJECTS[index] = new Item(index);
    }
    Reel.mark("filled");
    for (int round = 0; round < ROUNDS; round++) {
      if (round == 5) {
        System.gc();
      } else if (round % 2 == 1) {
        YoungCollection.run();
      }
      int number = index(random, round, NUMBERS.length);
      int object = index(random, round, OBJECTS.length);
      NUMBERS[number] = round + 1;
      OBJECTS[object] = new Item(-1 - round);
      System.out.println("NUMBERS round" + round + " " + number);
      System.out.println("OBJECTS round" + round + " " + object);
      Reel.mark("round" + round);
    }
  }
}
