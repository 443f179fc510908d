package heapreel;

import java.util.Objects;

/** Lets a program talk to the heapreel recorder. Without the recorder, everything here does nothing. */
public final class Reel {
  private static volatile boolean recorderAbsent;

  private Reel() {}

  /**
   * Ends the current epoch here, and returns once the state of the heap is fixed. Afterwards that state is
   * {@code run.reel@mark:NAME}.
   *
   * @param name what to call the state; only its first 1,024 characters are kept
   */
  public static void mark(String name) {
    if (recorderAbsent) {
      return;
    }
    try {
      cut(Objects.toString(name));
    } catch (UnsatisfiedLinkError unbound) {
      recorderAbsent = true;
    }
  }

  /** The recorder binds this when it sees the class, in whichever loader. */
  private static native void cut(String name);
}
