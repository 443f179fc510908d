/** What a workload computed. The harness checks that every variant of a run prints the same. */
final class Checksum {
  private long state;

  void add(long value) {
    state = (state + value) * 0x9e3779b97f4a7c15L + 1;
  }

  long value() {
    return state;
  }

  void print() {
    System.out.println("checksum " + Long.toHexString(state));
  }
}
