import heapreel.Reel;

/** One store of each kind, each to a page of its own. Prints where they went. */
public class Stores {
  static final int MIDDLE = 4096;

  final int[] plain = new int[2 * MIDDLE];
  final long[] inlined = new long[2 * MIDDLE];
  final double[] floating = new double[2 * MIDDLE];
  final int[] copied = new int[2 * MIDDLE];
  final int[] swapped = new int[2 * MIDDLE];
  final int[] unswapped = new int[2 * MIDDLE];
  final int[] critical = new int[2 * MIDDLE];
  final int[] source = new int[100];

  static void inner(long[] array, long value) {
    array[MIDDLE] = value; // inlined store
  }

  static void outer(long[] array, long value) {
    inner(array, value + 1); // inlined call
  }

  static boolean swap(int[] array, int expected, int value) {
    long offset = sun.misc.Unsafe.ARRAY_INT_BASE_OFFSET + 4L * MIDDLE;
    return RawHeap.UNSAFE.compareAndSwapInt(array, offset, expected, value); // swap
  }

  int storeAll(int value, int length) {
    plain[MIDDLE] = value; // plain store
    outer(inlined, value); // outer call
    floating[MIDDLE] = value / 2.0; // double store
    System.arraycopy(source, 0, copied, MIDDLE, length); // arraycopy
    boolean first = swap(swapped, swapped[MIDDLE], value);
    boolean second = swap(unswapped, -1, value);
    Natives.storeCritical(critical, MIDDLE, value); // native call
    return (first ? 10 : 0) + (second ? 1 : 0);
  }

  void report(String name, Object array) {
    System.out.println(name + " " + RawHeap.addressOfElement(array, MIDDLE));
  }

  public static void main(String[] arguments) {
    Stores practice = new Stores();
    for (int round = 0; round < 30_000; round++) {
      practice.storeAll(round, 70 + round % 30);
    }
    Stores stores = new Stores();
    RawHeap.settle();
    Thread.currentThread().setName("wrïter \u001b[31m😀");
    Reel.mark("before");
    int swaps = stores.storeAll(0x1234, 90);
    Reel.mark("after");
    System.out.println("swaps " + swaps);
    stores.report("plain", stores.plain);
    stores.report("inlined", stores.inlined);
    stores.report("floating", stores.floating);
    stores.report("copied", stores.copied);
    stores.report("swapped", stores.swapped);
    stores.report("unswapped", stores.unswapped);
    stores.report("critical", stores.critical);
  }
}
