import java.util.SplittableRandom;

/** The recorder's worst case: every epoch dirties every page of a 512 MiB array, in no order. */
public final class RandomWrites {
  private static final long WRITES = 230_000_000;

  public static void main(String[] args) {
    long[] cells = new long[(512 << 20) / Long.BYTES];
    SplittableRandom random = new SplittableRandom(1);
    for (long write = 0; write < WRITES; write++) {
      cells[random.nextInt(cells.length)] += write;
    }
    Checksum checksum = new Checksum();
    for (long cell : cells) {
      checksum.add(cell);
    }
    checksum.print();
  }
}
