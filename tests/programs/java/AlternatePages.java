import heapreel.Reel;

/** Writes every second page of an array twice, with a full collection midway: once interpreted, once compiled. */
public class AlternatePages {
  static final int PAGES = 40_000;
  static final int STRIDE = 2 * 4096 / Long.BYTES;

  static void interpreted(long[] array, int index, long value) {
    array[index] = value; // interpreted store
  }

  static void compiled(long[] array, int index, long value) {
    array[index] = value; // compiled store
  }

  static void write(long[] array, boolean compiled, int from, int to, long value) {
    for (int page = from; page < to; page++) {
      if (compiled) {
        compiled(array, STRIDE + page * STRIDE, value);
      } else {
        interpreted(array, STRIDE + page * STRIDE, value);
      }
    }
  }

  public static void main(String[] arguments) throws InterruptedException {
    long[] array = new long[(PAGES + 2) * STRIDE];
    long[] practice = new long[4 * STRIDE];
    for (int round = 0; round < 50_000; round++) {
      write(practice, round % 2 == 0, 0, 2, round);
    }
    Thread writer = new Thread(() -> {
      RawHeap.settle();
      for (boolean compiled : new boolean[] {false, true}) {
        Reel.mark("before");
        long address = RawHeap.addressOfElement(array, STRIDE);
        // Pages of the first half get their second write after the collection, and the others get both after it.
        write(array, compiled, 0, PAGES / 2, 1);
        System.gc();
        write(array, compiled, PAGES / 2, PAGES, 1);
        write(array, compiled, 0, PAGES, 2);
        Reel.mark(compiled ? "compiled" : "interpreted");
        System.out.println(address + " " + RawHeap.addressOfElement(array, STRIDE));
      }
    }, "page-writer");
    writer.start();
    writer.join();
  }
}
