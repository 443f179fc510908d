package java.lang;

import jdk.internal.vm.annotation.Hidden;

/** What rewritten code calls where a state is to be cut. It is in java.lang so that every loader and module sees it. */
public final class HeapreelHook {
  private HeapreelHook() {}

  /** The site says what the subject is, and what to do. It throws nothing. */
  @Hidden public static native void reach(Object subject, int site);
}
