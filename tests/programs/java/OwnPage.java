import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/**
 * Only a page's first store is logged, and the JDK's threads write whenever they like. So an object whose store a test
 * expects in the log goes between two fences: idle arrays of a page each. A young collection breaks that order. A full
 * one keeps it, given Jvm::own_page_flags(). An element that is a page from both ends of its array needs no fence.
 */
final class OwnPage {
  private static final int PAGE_BYTES = 4096;
  private static final int FENCE_LONGS = PAGE_BYTES / Long.BYTES + 1;
  private static final List<long[][]> FENCE_PAIRS = new ArrayList<>();

  /** Holds until a young collection moves the object. The maker may run again, and must allocate well under a page. */
  static <T> T fresh(Supplier<T> maker) {
    while (true) {
      long[] before = new long[FENCE_LONGS];
      T made = maker.get();
      long[] after = new long[FENCE_LONGS];
      // The three come apart if the thread's allocation buffer runs out, or the maker loads a class.
      long low = RawHeap.addressOf(before);
      long middle = RawHeap.addressOf(made);
      long high = RawHeap.addressOf(after);
      if (low < middle && middle < high && high - low < PAGE_BYTES + PAGE_BYTES / 2) {
        FENCE_PAIRS.add(new long[][] {before, after});
        return made;
      }
    }
  }

  /** Fences the static fields of a class that is not loaded yet, and makes them old. */
  static void tenureStatics(String className) throws ClassNotFoundException {
    System.gc();
    long[] before = new long[FENCE_LONGS];
    Class.forName(className);
    long[] after = new long[FENCE_LONGS];
    FENCE_PAIRS.add(new long[][] {before, after});
    RawHeap.settle();
  }

  /** Has another thread write to the far end of each fence, as a neighbour might at the worst moment. */
  static void disturb() {
    Thread neighbour = new Thread(() -> {
      for (long[][] pair : FENCE_PAIRS) {
        pair[0][0]++;
        pair[1][FENCE_LONGS - 1]++;
      }
    }, "neighbour");
    neighbour.start();
    try {
      neighbour.join();
    } catch (InterruptedException interruption) {
      throw new AssertionError(interruption);
    }
  }
}
