/** Allocates small objects that die young, as fast as it can. */
public final class Allocation {
  private static final int OBJECTS = 280_000_000;

  private static final class Item {
    final long id;
    final int[] parts;

    Item(long id) {
      this.id = id;
      this.parts = new int[1 + (int) (id % 16)];
    }
  }

  public static void main(String[] args) {
    // Keeping the latest ones stops the compiler from removing the allocation.
    Item[] recent = new Item[4096];
    Checksum checksum = new Checksum();
    for (int id = 0; id < OBJECTS; id++) {
      Item old = recent[id % recent.length];
      if (old != null) {
        checksum.add(old.id + old.parts.length);
      }
      recent[id % recent.length] = new Item(id);
    }
    checksum.print();
  }
}
