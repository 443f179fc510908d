import java.util.List;

/** The share of its full work that a workload does, from -Dsize. */
final class Size {
  private static final double SHARE = Double.parseDouble(System.getProperty("size", "1"));

  private Size() {}

  static int of(int full) {
    return Math.max(1, (int) (full * SHARE));
  }

  static <T> List<T> of(List<T> full) {
    return full.subList(0, Math.min(full.size(), of(full.size())));
  }
}
