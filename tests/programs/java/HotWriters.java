import heapreel.Reel;
import java.util.concurrent.ThreadLocalRandom;

/** Two threads store from compiled code while the heap churns. A value's low two bits say who stored it, and where. */
public class HotWriters {
  static final class Slot {
    final int id;
    int value;

    Slot(int id) {
      this.id = id;
    }
  }

  // So sparse in use that most pages have one slot that is written.
  static final Slot[] SLOTS = new Slot[8 << 10];
  static final int STRIDE = 1 << 10;
  static volatile Object sink;

  static void storeEven(Slot slot, int value) {
    slot.value = value; // even
  }

  static void storeOdd(Slot slot, int value) {
    slot.value = value | 1; // odd
  }

  static void step(int thread) {
    ThreadLocalRandom random = ThreadLocalRandom.current();
    int value = random.nextInt() << 2 | thread << 1;
    int index = random.nextInt(SLOTS.length / STRIDE) * STRIDE;
    if (random.nextInt(1000) == 0) {
      SLOTS[index] = new Slot(index);
    } else if (random.nextBoolean()) {
      storeEven(SLOTS[index], value);
    } else {
      storeOdd(SLOTS[index], value);
    }
  }

  static void work(int thread) {
    for (int round = 0; round < 150; round++) {
      step(thread);
      for (int block = 0; block < 100; block++) {
        sink = new byte[4096];
      }
      if (round % 50 == 25 * thread) {
        System.gc();
      }
      if (round % 10 == 0) {
        Reel.mark("round");
      }
    }
  }

  public static void main(String[] arguments) throws InterruptedException {
    java.util.Arrays.setAll(SLOTS, Slot::new);
    for (int count = 0; count < 100_000; count++) {
      step(0);
    }
    java.util.Arrays.setAll(SLOTS, Slot::new);
    Reel.mark("warm");
    Thread other = new Thread(() -> work(1), "other");
    other.start();
    work(0);
    other.join();
  }
}
