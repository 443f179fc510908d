import heapreel.Reel;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicInteger;

/** Each epoch between two marks holds one store of interest, and nothing before it. */
public class SingleStores {
  static final class Cell {
    int value;
    Object link;
  }

  // The JVM's own threads write now and then, so the objects of interest have idle ones on both sides.
  static Cell[] cells;
  static Cell other;
  static AtomicInteger[] atomics;
  static long[][] arrays;
  static int counter;

  static void alone(Cell target) {
    target.value = 11; // alone
  }

  static void beforeMove(Cell target) {
    target.value = 22; // before a move
    YoungCollection.run();
  }

  static void linkBeforeMove(Cell target, Cell linked) {
    target.link = linked; // link before a move
    YoungCollection.run();
  }

  static void overwritten(Cell target) {
    target.value = 33; // overwritten
    target.value = 44;
  }

  static void failedCompareAndSet(AtomicInteger target) {
    target.compareAndSet(-1, 55);
    target.set(55);
  }

  static void beforeFullCollection() {
    counter++; // before a full collection
    System.gc();
  }

  static long[][] fillEden(int count, long value) {
    YoungCollection.run();
    long[][] filled = new long[count][];
    for (int index = 0; index < count; index++) {
      filled[index] = new long[16 << 10];
      Arrays.fill(filled[index], value);
    }
    return filled;
  }

  // The new arrays get the old ones' addresses, and the very value that was stored there.
  static void reuseAddresses() {
    for (long[] array : arrays) {
      array[8 << 10] = 77; // into a doomed array
    }
    arrays = null;
    arrays = fillEden(48, 77);
  }

  static void round(boolean marked) {
    cells = new Cell[1000];
    Arrays.setAll(cells, index -> new Cell());
    other = new Cell();
    atomics = new AtomicInteger[1000];
    Arrays.setAll(atomics, index -> new AtomicInteger());
    mark(marked, "ready");
    alone(cells[500]);
    mark(marked, "alone");
    beforeMove(cells[500]);
    mark(marked, "moved");
    linkBeforeMove(cells[500], other);
    mark(marked, "linked");
    overwritten(cells[500]);
    mark(marked, "overwritten");
    failedCompareAndSet(atomics[500]);
    mark(marked, "compared");
    beforeFullCollection();
    mark(marked, "compacted");
    arrays = fillEden(32, 0);
    mark(marked, "doomed");
    reuseAddresses();
    mark(marked, "reused");
  }

  static void mark(boolean marked, String name) {
    if (marked) {
      Reel.mark(name);
    }
  }

  public static void main(String[] arguments) {
    // Linking a call writes to the heap, and loading a class leaves work for the finalizer thread. Get both over with.
    Reel.mark("warm");
    round(false);
    arrays = null;
    System.gc();
    round(true);
  }
}
