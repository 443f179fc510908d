import heapreel.Reel;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicInteger;

/** Each epoch between two marks holds one store of interest, which is the first to its page. */
public class SingleStores {
  static final class Cell {
    int value;
    Object link;
  }

  static final class Tally { static int count; }

  static Cell[] cells;
  static Cell other;
  static AtomicInteger atomic;
  static long[][] arrays;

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
    Tally.count++; // before a full collection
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
    cells = new Cell[3];
    other = new Cell();
    cells[0] = OwnPage.fresh(Cell::new);
    mark(marked, "ready");
    alone(cells[0]);
    mark(marked, "alone");
    beforeMove(cells[0]);
    // A cell that has moved may have any neighbours, so the next store gets a new one.
    cells[1] = OwnPage.fresh(Cell::new);
    mark(marked, "moved");
    linkBeforeMove(cells[1], other);
    cells[2] = OwnPage.fresh(Cell::new);
    atomic = OwnPage.fresh(AtomicInteger::new);
    mark(marked, "linked");
    overwritten(cells[2]);
    mark(marked, "overwritten");
    failedCompareAndSet(atomic);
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
    OwnPage.disturb();
  }

  public static void main(String[] arguments) throws ClassNotFoundException {
    // Linking a call writes to the heap, and loading a class leaves work for the finalizer thread. Get both over with.
    Reel.mark("warm");
    OwnPage.tenureStatics("SingleStores$Tally");
    round(false);
    arrays = null;
    System.gc();
    round(true);
  }
}
