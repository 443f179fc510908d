import heapreel.Reel;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;

/** Leaks that stand next to something innocent. The argument chooses one, and round N is epoch N. */
public class Bystanders {
  static final int ROUNDS = 8;
  static final int PER_ROUND = 100;

  /** An application that is deployed again and again, and never takes its handler off the root logger. */
  public static final class Application extends Handler {
    static final byte[] TEMPLATES = new byte[50_000];

    public Application() {
      Logger.getLogger("").addHandler(this);
    }

    @Override
    public void publish(LogRecord record) {}

    @Override
    public void flush() {}

    @Override
    public void close() {}
  }

  static final class Library { static final Logger LOG = Logger.getLogger("library"); }

  static final class WeakMaps {
    static final Map<Object, Object> PINNED = new WeakHashMap<>();
    static final Map<Object, Object> HEALTHY = new WeakHashMap<>();

    static void fill() {
      for (int count = 0; count < PER_ROUND; count++) {
        byte[] key = new byte[100];
        PINNED.put(key, new Object[] {key});
      }
      for (int count = 0; count < 10 * PER_ROUND; count++) {
        HEALTHY.put(new Object(), new byte[200]);
      }
    }
  }

  static final class Row {
    static final CountDownLatch NEVER = new CountDownLatch(1);
    final byte[] cells = new byte[4000];

    @Override
    @SuppressWarnings({"deprecation", "removal"})
    protected void finalize() throws InterruptedException {
      NEVER.await();
    }
  }

  static final class Timeouts {
    static final ScheduledThreadPoolExecutor TIMER = new ScheduledThreadPoolExecutor(1);
    static final List<ScheduledFuture<?>> RUNNING = new ArrayList<>();

    // The pool's thread and the cancelling each touch some of the queue's pages before the scheduling does.
    static void serve(int round) throws Exception {
      if (round % 3 == 0) {
        TIMER.submit(() -> {}).get();
      }
      for (ScheduledFuture<?> timeout : RUNNING) {
        timeout.cancel(false);
      }
      RUNNING.clear();
      for (int count = 0; count < 20 * PER_ROUND; count++) {
        RUNNING.add(TIMER.schedule(() -> {}, 1, TimeUnit.HOURS)); // schedule
      }
    }
  }

  static final class View {
    final List<String> names;

    View(List<String> names) {
      this.names = Collections.synchronizedList(names);
    }
  }

  static final class Views {
    static volatile View current = new View(new ArrayList<>());

    static void refresh() {
      current = new View(current.names); // refresh
    }
  }

  static final class Stages {
    static final class Stage0 { static Object list = new ArrayList<byte[]>(); }
    static final class Stage1 { static Object list; }
    static final class Stage2 { static Object list; }
    static final class Stage3 { static Object list; }
    static final class Stage4 { static Object list; }
    static final class Stage5 { static Object list; }
    static final class Stage6 { static Object list; }
    static final class Stage7 { static Object list; }
    static final class Stage8 { static Object list; }

    // No class holds the list twice.
    static void advance(int round) throws ReflectiveOperationException {
      Field previous = field(round - 1);
      @SuppressWarnings("unchecked") List<byte[]> list = (List<byte[]>) previous.get(null);
      for (int count = 0; count < PER_ROUND; count++) {
        list.add(new byte[1000]);
      }
      previous.set(null, null);
      field(round).set(null, list);
    }

    static Field field(int stage) throws ReflectiveOperationException {
      return Class.forName("Bystanders$Stages$Stage" + stage).getDeclaredField("list");
    }
  }

  static volatile Object garbage;

  static void play(String kind, int round) throws Exception {
    switch (kind) {
      case "redeploy":
        Library.LOG.fine("deploying");
        ThrowawayLoader.instantiate("Bystanders$Application");
        break;
      case "weak-maps":
        WeakMaps.fill();
        break;
      case "finalizers":
        for (int count = 0; count < PER_ROUND; count++) {
          garbage = new Row();
        }
        garbage = null;
        collectAndQueue();
        break;
      case "timeouts":
        Timeouts.serve(round);
        break;
      case "views":
        if (round == 1) {
          OwnPage.tenureStatics("Bystanders$Views");
        }
        for (int count = 0; count < 10 * PER_ROUND; count++) {
          Views.refresh();
        }
        break;
      default:
        Stages.advance(round);
    }
  }

  // One thread queues what collections find, a collection at a time. So the second sentinel comes after all of the
  // first collection's references.
  static void collectAndQueue() throws InterruptedException {
    for (int pass = 0; pass < 2; pass++) {
      ReferenceQueue<Object> queue = new ReferenceQueue<>();
      garbage = new WeakReference<>(new Object(), queue);
      System.gc();
      queue.remove();
    }
  }

  public static void main(String[] arguments) throws Exception {
    for (int round = 1; round <= ROUNDS; round++) {
      play(arguments[0], round);
      Reel.mark("round " + round);
    }
    System.exit(0);
  }
}
