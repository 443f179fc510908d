import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.util.List;

/** Java has no call that asks for a young collection, so this allocates until one has happened. */
final class YoungCollection {
  private static final List<GarbageCollectorMXBean> COLLECTORS = ManagementFactory.getGarbageCollectorMXBeans();
  static volatile Object sink;

  static void run() {
    for (long before = count(); count() == before;) {
      sink = new byte[16 << 10];
    }
  }

  private static long count() {
    long count = 0;
    for (GarbageCollectorMXBean collector : COLLECTORS) {
      count += collector.getCollectionCount();
    }
    return count;
  }
}
