import heapreel.Reel;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;

/** Leaks in the way that its first argument names, for as many rounds as its second. Round N is epoch N. */
public class Leaky {
  static final class Session {
    final byte[] buffer = new byte[1000];
    long lastUsed;
  }

  static final class Link {
    Link previous;
    Link next;
    final long[] payload = new long[30];
  }

  static final class Service { final List<byte[]> audit = new ArrayList<>(); }

  /** Loaded again and again by loaders of its own. */
  public static final class Plugin {
    static final byte[] TABLES = new byte[50_000];
    static final ThreadLocal<Object> CURRENT = new ThreadLocal<>();

    public Plugin() {
      if (Thread.currentThread().getName().equals("pool")) {
        CURRENT.set(this);
      }
    }
  }

  static final int CACHE_SIZE = 3000;
  static final int SESSIONS_PER_ROUND = 50;
  static final int LATE_ROUND = 15;
  static final Random RANDOM = new Random(1);

  // Unfenced, every page of the map might be touched first by the loop that updates the sessions.
  static final Map<Integer, Session> SESSIONS = OwnPage.fresh(Leaky::newSessions);
  static final Map<Integer, byte[]> CACHE = new LinkedHashMap<Integer, byte[]>() {
    @Override
    protected boolean removeEldestEntry(Map.Entry<Integer, byte[]> eldest) {
      return size() > CACHE_SIZE;
    }
  };
  static volatile Object garbage;

  static final List<Object> LATE = new ArrayList<>();
  static final Set<String> SEEN = ConcurrentHashMap.newKeySet();
  static final Queue<long[]> QUEUE = new ConcurrentLinkedQueue<>();
  static final List<int[]> LINKED = new LinkedList<>();
  static final List<Session> LISTENERS = new ArrayList<>();
  static final Map<Integer, Session> LISTENERS_BY_ID = new HashMap<>();
  static final Map<String, List<byte[]>> TOPICS = new HashMap<>();
  static final StringBuilder LOG = new StringBuilder();
  static final List<byte[]> BATCH = new ArrayList<>();
  static final ThreadLocal<List<char[]>> PER_THREAD = ThreadLocal.withInitial(ArrayList::new);
  static Link first = new Link();
  static Link last = first;
  static Service handling;

  static void openSession(int id) {
    SESSIONS.put(id, new Session()); // leak
  }

  static Map<Integer, Session> newSessions() {
    Map<Integer, Session> sessions = new HashMap<>();
    // The first call stores the view in the map, which would make its caller a writer.
    sessions.values();
    return sessions;
  }

  static void serve(int round) {
    if (round == 1) {
      // Makes the map old, so that it stays between its fences.
      RawHeap.settle();
    }
    OwnPage.disturb();
    for (Session session : SESSIONS.values()) {
      session.lastUsed = round;
    }
    for (int count = 0; count < SESSIONS_PER_ROUND; count++) {
      openSession(round * SESSIONS_PER_ROUND + count);
    }
    for (int count = 0; count < CACHE_SIZE / 10; count++) {
      CACHE.put(RANDOM.nextInt(), new byte[500 + RANDOM.nextInt(1000)]);
    }
    for (int count = 0; count < 3000; count++) {
      garbage = new byte[4000];
    }
    if (round % 7 == 0) {
      System.gc();
    }
  }

  static void growContainers(int round) {
    if (round == 1) {
      TOPICS.put("level", new ArrayList<>());
      TOPICS.get("level").add(new byte[2_000_000]);
      TOPICS.put("busy", new ArrayList<>());
    }
    if (round % 4 == 0) {
      BATCH.clear();
    }
    for (int count = 0; count < 40; count++) {
      int id = round * 40 + count;
      if (round >= LATE_ROUND) {
        LATE.add(new byte[500]);
      }
      SEEN.add("request " + id);
      QUEUE.add(new long[20]);
      LINKED.add(new int[20]);
      Session listener = new Session();
      LISTENERS.add(listener);
      LISTENERS_BY_ID.put(id, listener);
      TOPICS.get("busy").add(new byte[300]);
      LOG.append("a line that is never written out, since nobody flushes the log\n");
      BATCH.add(new byte[2000]);
      last.next = new Link();
      last.next.previous = last;
      last = last.next;
    }
  }

  static ExecutorService worker(String name) {
    return Executors.newSingleThreadExecutor(task -> {
      Thread thread = new Thread(task, name);
      thread.setDaemon(true);
      return thread;
    });
  }

  static ClassLoader deploy() throws Exception {
    return ThrowawayLoader.instantiate("Leaky$Plugin").getClass().getClassLoader();
  }

  static void startTimer(int round) throws Exception {
    CountDownLatch started = new CountDownLatch(1);
    Thread timer = new Thread(() -> {
      started.countDown();
      while (true) {
        LockSupport.park();
      }
    }, "timer-" + round);
    timer.setContextClassLoader(deploy());
    timer.setDaemon(true);
    timer.start();
    started.await();
  }

  public static void main(String[] arguments) throws Exception {
    ExecutorService[] workers = {worker("pool"), worker("second"), worker("third")};
    List<Object> local = new ArrayList<>();
    Service service = new Service();
    for (int round = 1; round <= Integer.parseInt(arguments[1]); round++) {
      switch (arguments[0]) {
        case "sessions":
          serve(round);
          break;
        case "containers":
          growContainers(round);
          for (ExecutorService worker : workers) {
            worker.submit(() -> PER_THREAD.get().add(new char[3000])).get();
          }
          break;
        case "wandering":
          service.audit.add(new byte[5000]);
          handling = round % 3 == 0 ? service : null;
          break;
        case "context-class-loader":
          startTimer(round);
          break;
        case "thread-local":
          workers[0].submit(() -> deploy() != null).get();
          break;
        default:
          local.add(deploy());
      }
      Reel.mark("round " + round);
    }
    System.out.println(local.size() + service.audit.size());
  }
}
