/** Implemented in natives.cpp. */
final class Natives {
  static {
    System.loadLibrary("test_natives");
  }

  static native void installChainingHandler();

  static native void storeCritical(int[] array, int index, int value);
}
