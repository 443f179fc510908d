import heapreel.Reel;

/** Stores a new object, which a young collection moves before the epoch ends. */
public class NewbornLink {
  static final Object[] SLOTS = new Object[4096];

  public static void main(String[] arguments) {
    YoungCollection.run();
    Reel.mark("before");
    // Takes the thread out of the allocation buffer that it had at the mark.
    YoungCollection.run();
    SLOTS[2048] = new int[] {7}; // link
    YoungCollection.run();
    Reel.mark("after");
  }
}
