import java.util.SplittableRandom;

/** Does nothing but store to one field of many objects, in a fixed random order. Takes OBJECTS WARM_UP TIMED stores. */
public final class TracedLoop {
  static final class Cell { int value; }

  static Cell[] cells;

  private final Cell[] order;
  private int stores;

  private TracedLoop(int objects) {
    cells = new Cell[objects];
    for (int index = 0; index < objects; index++) {
      cells[index] = new Cell();
    }
    // As in a program that has run for a while, the objects are old. The order is made later, so that the collector
    // cannot lay them out by it.
    System.gc();
    order = cells.clone();
    SplittableRandom random = new SplittableRandom(1);
    for (int index = objects - 1; index > 0; index--) {
      int other = random.nextInt(index + 1);
      Cell swapped = order[index];
      order[index] = order[other];
      order[other] = swapped;
    }
  }

  private static void storeToEach(Cell[] order, int firstValue) {
    for (int index = 0; index < order.length; index++) {
      order[index].value = firstValue + index;
    }
  }

  /** Makes whole passes, and returns the nanoseconds that a store took. */
  private double run(int atLeast) {
    int first = stores;
    long start = System.nanoTime();
    do {
      storeToEach(order, stores + 1);
      stores += order.length;
    } while (stores - first < atLeast);
    return (double) (System.nanoTime() - start) / (stores - first);
  }

  public static void main(String[] arguments) {
    TracedLoop loop = new TracedLoop(Integer.parseInt(arguments[0]));
    loop.run(Integer.parseInt(arguments[1]));
    System.out.println("store_ns " + loop.run(Integer.parseInt(arguments[2])));
    System.out.println("stores " + loop.stores);
  }
}
