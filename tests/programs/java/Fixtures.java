import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.math.BigDecimal;
import java.text.SimpleDateFormat;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.logging.Logger;
import java.util.regex.Pattern;

/** Static state for test suites to work on. */
public class Fixtures {
  public static class Account {
    public long balance;
    public final List<String> tags = new ArrayList<>();

    Account(long balance) {
      this.balance = balance;
    }
  }

  public static class Key {
    final int number;

    Key(int number) {
      this.number = number;
    }

    @Override
    public boolean equals(Object other) {
      return other instanceof Key && ((Key) other).number == number;
    }

    @Override
    public int hashCode() {
      return number;
    }
  }

  /** Each of these is first used by one test. */
  public static class Late {
    public static int retries = 3;
    public static final Map<String, String> NAMES = new HashMap<>(Collections.singletonMap("a", "b"));
  }

  public static class Bare { public static boolean verbose; }

  static class Table {
    static final int[] SQUARES = {0, 1, 4, 9};
  }

  public enum Mode {
    ONLY;
    public int level;
  }

  public static int timeout = 30;
  public static String name = "shop";
  public static Account current = new Account(5);
  public static final Map<String, Map<String, Account>> REGIONS = new HashMap<>();
  public static final Map<Key, Account> BY_KEY = new ConcurrentHashMap<>();
  public static final SortedMap<Integer, String> SORTED = new TreeMap<>();
  public static final Set<String> SEEN = new HashSet<>();
  public static final Deque<Integer> QUEUE = new ArrayDeque<>(Arrays.asList(1, 2, 3));
  public static final List<String> LISTENERS = new CopyOnWriteArrayList<>();
  public static final AtomicInteger OPEN = new AtomicInteger();
  public static final ThreadLocal<String> USER = new ThreadLocal<>();
  public static final long[] TOTALS = new long[5000];
  public static final CyclicBarrier MEETING = new CyclicBarrier(2);
  static final StringBuilder NOTES = new StringBuilder("notes");
  static final BigDecimal RATE = new BigDecimal("1.25");
  static final Pattern WORD = Pattern.compile("\\w+");
  static final SimpleDateFormat DAY = new SimpleDateFormat("yyyy", Locale.ROOT);
  static final ReentrantReadWriteLock LOCK = new ReentrantReadWriteLock();
  static final Logger LOG = Logger.getLogger("shop");
  static final PrintStream OUT = System.out;
  static final Map<Object, String> WEAK = new WeakHashMap<>(Collections.singletonMap(new Object(), "gone soon"));

  static {
    for (String region : new String[] {"eu", "us"}) {
      REGIONS.put(region, new HashMap<>());
      for (int index = 0; index < 50; index++) REGIONS.get(region).put("c" + index, new Account(index));
    }
    for (int index = 0; index < 50; index++) {
      BY_KEY.put(new Key(index), new Account(index));
      SORTED.put(index * 2, "n" + index);
    }
  }

  /** Changes something, and puts it back as it was, or only makes the JDK fill a cache. */
  public static void borrow(int kind, int number) throws Exception {
    Account account = REGIONS.get("eu").get("c" + number % 50);
    if (kind == 0)
      timeout = timeout++;
    if (kind == 1)
      name = new String(name.toCharArray());
    if (kind == 2)
      current = new Account(current.balance);
    if (kind == 3)
      account.tags.remove(account.tags.add("x") ? "x" : "");
    for (int extra = 0; kind == 4 && extra < 400; extra++) {
      if (extra < 200)
        REGIONS.get("us").put("extra" + extra, account);
      if (extra >= 200)
        REGIONS.get("us").remove("extra" + (extra - 200));
    }
    if (kind == 5)
      BY_KEY.put(new Key(number % 50), BY_KEY.remove(new Key(number % 50)));
    if (kind == 6)
      SORTED.put(number % 50 * 2, SORTED.remove(number % 50 * 2));
    if (kind == 7)
      SEEN.remove(SEEN.add("x") ? "x" : "");
    for (int turn = QUEUE.size(); kind == 8 && turn > 0; turn--) QUEUE.add(QUEUE.remove());
    if (kind == 9)
      LISTENERS.remove(LISTENERS.add("x") ? "x" : "");
    if (kind == 10)
      OPEN.set(OPEN.getAndAdd(number));
    if (kind == 11 && USER.get() == null) {
      USER.set("guest");
      USER.remove();
    }
    if (kind == 12)
      NOTES.append(number).setLength(5);
    if (kind == 13)
      REGIONS.keySet().toString().concat(RATE + name + name.hashCode() + SORTED.values());
    if (kind == 14)
      WORD.matcher(DAY.format(new Date(number * 1_000_000_000L))).find();
    if (kind == 15)
      String.format("%d %s", Table.SQUARES[2], TimeZone.getDefault());
    if (kind == 16) {
      LOCK.readLock().lock();
      LOCK.readLock().unlock();
      LOG.fine("quiet");
      OUT.print("");
    }
    if (kind == 17)
      System.clearProperty(System.setProperty("borrowed", "x") == null ? "borrowed" : "");
    if (kind == 18)
      System.setProperties((Properties) System.getProperties().clone());
    if (kind == 19) {
      Locale saved = Locale.getDefault();
      Locale.setDefault(Locale.KOREA);
      Locale.setDefault(saved);
    }
    if (kind == 20) {
      TimeZone saved = TimeZone.getDefault();
      TimeZone.setDefault(TimeZone.getTimeZone("Asia/Tokyo"));
      TimeZone.setDefault(saved);
    }
    if (kind == 21) {
      PrintStream saved = System.out;
      System.setOut(new PrintStream(new ByteArrayOutputStream()));
      System.setOut(saved);
    }
    for (int round = 0; kind == 22 && round < 2000; round++) new String(new char[number * 5]).hashCode();
    if (kind == 23 && number % 4 == 0)
      System.gc();
    WEAK.size();
  }
}
