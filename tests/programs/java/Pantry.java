import heapreel.Reel;
import java.lang.reflect.Field;
import java.math.*;
import java.time.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;

/** Containers and values to ask about by name. Some change between the marks "0" to "3", and some are broken. */
public final class Pantry {
  static final class Shelf extends TreeMap<String, Integer> {
    String label = "top";
    int size = 99;
  }

  static final class Ticket extends AtomicLong { String owner = "ann"; }

  static final class Jar {
    BigDecimal price = new BigDecimal("2.50");
    Optional<String> note = Optional.empty();
    final AtomicInteger uses = new AtomicInteger();
  }

  static final Shelf SHELF = new Shelf();
  static final Map<String, Integer> GUARDED_SHELF = Collections.synchronizedMap(SHELF);
  static final Ticket TICKET = new Ticket();
  static final Properties DEFAULTS = new Properties();
  static final Properties SETTINGS = new Properties(DEFAULTS);
  static final Jar JAR = new Jar();
  static final AtomicReference<Jar> CURRENT = new AtomicReference<>(JAR);
  static final Object[] OPTIONALS = {Optional.of("x"), Optional.empty(), OptionalInt.of(0), OptionalInt.empty(),
      OptionalLong.of(-5), OptionalDouble.of(0.5), Optional.of(Arrays.asList(1, 2))};
  static final Map<Object, String> BY_VALUE = new HashMap<>();
  static final ThreadLocal<String> LOCAL = ThreadLocal.withInitial(() -> "unset");
  static final ThreadLocal<String> INHERITED = new InheritableThreadLocal<>();
  static final DelayQueue<Delayed> DELAYED = new DelayQueue<>();
  static final ScheduledThreadPoolExecutor TIMER = new ScheduledThreadPoolExecutor(1);
  static final BigInteger HUGE = new BigInteger("123456789012345678901234567890");
  static final Duration PAUSE = Duration.ofSeconds(90);
  static final Date UNSETTLED = new Date(0);
  static final List<Object> BROKEN = new ArrayList<>();
  static final AtomicReference<Object> ITSELF = new AtomicReference<>();

  static final AtomicLong COUNTER = OwnPage.fresh(AtomicLong::new);
  static final StringBuilder LOG = new StringBuilder();
  static final Deque<Integer> QUEUE = new LinkedList<>(Arrays.asList(10, 11, 12, 13, 14));
  static final Set<Integer> SEEN = new HashSet<>();
  static final Map<String, Integer> SORTED = new TreeMap<>();
  static final Map<String, Integer> GUARDED = Collections.synchronizedMap(new HashMap<>());
  static final Vector<Integer> VECTOR = new Vector<>(Arrays.asList(0, 0));
  static Instant deadline;
  static BigDecimal same;

  @SuppressWarnings("deprecation")
  public static void main(String[] arguments) throws Exception {
    SHELF.put("tea", 1);
    DEFAULTS.put("mode", "plain");
    SETTINGS.put("user", "ann");
    BY_VALUE.put(new BigDecimal("1.0"), "short");
    BY_VALUE.put(new BigDecimal("1.00"), "long");
    BY_VALUE.put(LocalDate.of(2024, 2, 29), "leap");
    DELAYED.add(TIMER.schedule(() -> {}, 1, TimeUnit.DAYS));
    UNSETTLED.setYear(99);
    ITSELF.set(ITSELF);
    breakSome();
    INHERITED.set("from main");
    CountDownLatch end = new CountDownLatch(1);
    for (String name : new String[] {"worker-1", "twin", "twin"}) {
      startWorker(name, end);
    }

    for (int round = 0; round < 4; round++) {
      OwnPage.disturb();
      COUNTER.set(round * 10);
      LOG.append(round);
      if (round > 0) {
        QUEUE.poll();
        JAR.price = new BigDecimal("-0.10");
        JAR.price = BigDecimal.valueOf(round);
        JAR.note = Optional.of("round " + round);
      }
      JAR.uses.incrementAndGet();
      SEEN.add(round);
      SORTED.put("k", round);
      GUARDED.put("k", round);
      VECTOR.set(1, round);
      deadline = Instant.ofEpochMilli(round * 500);
      same = new BigDecimal("7.0");
      Reel.mark(Integer.toString(round));
    }
    end.countDown();
    TIMER.shutdownNow();
  }

  private static void startWorker(String name, CountDownLatch end) throws InterruptedException {
    CountDownLatch ready = new CountDownLatch(1);
    new Thread(() -> {
      LOCAL.set("of " + name);
      ready.countDown();
      try {
        end.await();
      } catch (InterruptedException interruption) {
        throw new AssertionError(interruption);
      }
    }, name).start();
    ready.await();
  }

  /** Each has the keys or elements 0 to 4 at first. */
  private static void breakSome() {
    for (Collection<Integer> looped :
        Arrays.<Collection<Integer>>asList(new LinkedList<>(), new LinkedBlockingDeque<>())) {
      Object first = get(broken(looped), "first");
      put(get(looped, "last"), "next", get(first, "next"));
    }
    Object head = get(broken(new ConcurrentLinkedQueue<>()), "head");
    put(get(get(head, "next"), "next"), "next", head);
    Object bucket = ((Object[]) get(broken(new HashMap<>()), "table"))[2];
    put(bucket, "next", bucket);
    Object linked = broken(new LinkedHashMap<>());
    put(get(linked, "tail"), "after", get(linked, "head"));
    Object root = get(broken(new TreeMap<>()), "root");
    put(get(root, "left"), "left", root);
    Object header = get(get(broken(new ConcurrentSkipListMap<>()), "head"), "node");
    put(get(get(header, "next"), "next"), "next", header);

    putInt(broken(new ArrayList<>()), "size", 1000);
    putInt(broken(new Vector<>()), "elementCount", -1);
    putInt(broken(new LinkedList<>()), "size", 6);
    putInt(broken(new PriorityQueue<>()), "size", 6);
    putInt(broken(new ArrayDeque<>()), "head", 500);
    putInt(broken(new ArrayBlockingQueue<>(8)), "count", 4);
    putInt(broken(new TreeMap<>()), "size", 4);
    putInt(broken(new Hashtable<>()), "count", 6);
    putInt(broken(new IdentityHashMap<>()), "size", 6);
    putInt(get(broken(new HashSet<>()), "map"), "size", 4);
    put(broken(new ConcurrentHashMap<>()), "table", null);
  }

  private static Object broken(Collection<Integer> collection) {
    Collections.addAll(collection, 0, 1, 2, 3, 4);
    BROKEN.add(collection);
    return collection;
  }

  private static Object broken(Map<Integer, Integer> map) {
    for (int key = 0; key < 5; key++) {
      map.put(key, key);
    }
    BROKEN.add(map);
    return map;
  }

  private static Object get(Object owner, String name) {
    return RawHeap.UNSAFE.getObject(owner, offsetOf(owner, name));
  }

  private static void put(Object owner, String name, Object value) {
    RawHeap.UNSAFE.putObject(owner, offsetOf(owner, name), value);
  }

  private static void putInt(Object owner, String name, int value) {
    RawHeap.UNSAFE.putInt(owner, offsetOf(owner, name), value);
  }

  private static long offsetOf(Object owner, String name) {
    for (Class<?> type = owner.getClass(); type != null; type = type.getSuperclass()) {
      for (Field field : type.getDeclaredFields()) {
        if (field.getName().equals(name)) {
          return RawHeap.UNSAFE.objectFieldOffset(field);
        }
      }
    }
    throw new AssertionError(name);
  }
}
