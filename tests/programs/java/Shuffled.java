import heapreel.Reel;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.function.Supplier;

/**
 * Changes containers of every kind at random, from the seed in its argument. After each of the marks "0", "1" and so on
 * it prints a line of JSON with what their iterators give.
 */
public final class Shuffled {
  enum Few { A, B, C, D, E }

  static final int ROUNDS = 3;
  static final List<Object> ALL = new ArrayList<>();

  private static final List<Runnable> CHANGES = new ArrayList<>();
  private static final List<Map<Object, Object>> WEAK_MAPS = new ArrayList<>();
  private static final String[] WORDS = new String[120];
  private static Random random;

  public static void main(String[] arguments) throws Exception {
    random = new Random(Long.parseLong(arguments[0]));
    // Half of the words share one hash, so that bins become trees.
    for (int index = 0; index < WORDS.length; index++) {
      String bits = Integer.toBinaryString(64 + index / 2).substring(1);
      WORDS[index] = index % 2 == 0 ? "w" + index : bits.replace("0", "Aa").replace("1", "BB");
    }
    for (int round = 0; round < ROUNDS; round++) {
      ALL.clear();
      if (round == 0) {
        addCollections();
        addMaps();
      }
      for (Runnable change : CHANGES) {
        change.run();
      }
      addFixed();
      for (Map<Object, Object> map : WEAK_MAPS) {
        map.put(new String("cleared"), 0);
      }
      System.gc();
      Reel.mark(Integer.toString(round));
      StringJoiner line = new StringJoiner(",", "[", "]");
      for (Object each : ALL) {
        line.add(describe(each));
      }
      System.out.println(line);
    }
  }

  private static Object word() {
    return WORDS[random.nextInt(WORDS.length)];
  }

  private static Object wordOrNull() {
    return random.nextInt(10) == 0 ? null : word();
  }

  private static <T> Supplier<Object> oneOf(T[] choices) {
    return () -> choices[random.nextInt(choices.length)];
  }

  private static void addCollections() {
    for (Collection<Object> each : Arrays.<Collection<Object>>asList(new ArrayList<>(), new Vector<>(), new Stack<>(),
             new LinkedList<>(), new HashSet<>(), new LinkedHashSet<>(), new CopyOnWriteArrayList<>(),
             new CopyOnWriteArraySet<>(), Collections.newSetFromMap(new IdentityHashMap<>()),
             Collections.newSetFromMap(new WeakHashMap<>()), Collections.synchronizedList(new LinkedList<>()),
             Collections.synchronizedSet(new HashSet<>()), Collections.synchronizedCollection(new Vector<>()),
             Collections.checkedList(new ArrayList<>(), Object.class))) {
      shuffle(each, Shuffled::wordOrNull);
    }
    for (Collection<Object> each : Arrays.<Collection<Object>>asList(new ArrayDeque<>(), new PriorityQueue<>(),
             new TreeSet<>(), new TreeSet<>(Collections.reverseOrder()), new ArrayBlockingQueue<>(23),
             new LinkedBlockingQueue<>(), new LinkedBlockingDeque<>(), new PriorityBlockingQueue<>(),
             new ConcurrentLinkedQueue<>(), new ConcurrentLinkedDeque<>(), new LinkedTransferQueue<>(),
             new ConcurrentSkipListSet<>(), ConcurrentHashMap.newKeySet(), Collections.asLifoQueue(new ArrayDeque<>()),
             Collections.checkedQueue(new ArrayDeque<>(), Object.class),
             Collections.synchronizedNavigableSet(new TreeSet<>()))) {
      shuffle(each, Shuffled::word);
    }
    shuffle(EnumSet.noneOf(Few.class), oneOf(Few.values()));
    shuffle(EnumSet.noneOf(Character.UnicodeScript.class), oneOf(Character.UnicodeScript.values()));
  }

  private static void addMaps() {
    WEAK_MAPS.add(new WeakHashMap<>());
    for (Map<Object, Object> each :
        Arrays.<Map<Object, Object>>asList(new HashMap<>(), new LinkedHashMap<>(), new LinkedHashMap<>(4, 1, true),
            new IdentityHashMap<>(), WEAK_MAPS.get(0), Collections.synchronizedMap(new HashMap<>()))) {
      shuffle(each, Shuffled::wordOrNull, Shuffled::wordOrNull);
    }
    for (Map<Object, Object> each : Arrays.<Map<Object, Object>>asList(new TreeMap<>(),
             new TreeMap<>(Collections.reverseOrder()), new Hashtable<>(), new Properties(), new ConcurrentHashMap<>(),
             new ConcurrentSkipListMap<>(), Collections.checkedMap(new TreeMap<>(), Object.class, Object.class))) {
      shuffle(each, Shuffled::word, random::nextInt);
    }
    shuffle(new TreeMap<>(), () -> random.nextInt(200) - 100, Shuffled::wordOrNull);
    shuffle(new Hashtable<>(), () -> random.nextInt(200) - 100, Shuffled::word);
    shuffle(new EnumMap<>(Few.class), oneOf(Few.values()), Shuffled::wordOrNull);
  }

  @SuppressWarnings("unchecked")
  private static void shuffle(Collection<?> any, Supplier<Object> element) {
    Collection<Object> collection = (Collection<Object>) any;
    CHANGES.add(() -> {
      for (int left = random.nextInt(300); left > 0; left--) {
        change(collection, element.get());
      }
      ALL.add(collection);
      ALL.add(collection instanceof List  ? Collections.unmodifiableList((List<Object>) collection)
              : collection instanceof Set ? Collections.unmodifiableSet((Set<Object>) collection)
                                          : Collections.unmodifiableCollection(collection));
    });
  }

  private static void change(Collection<Object> collection, Object element) {
    int choice = random.nextInt(200);
    if (choice == 0) {
      collection.clear();
    } else if (choice < 40) {
      collection.remove(element);
    } else if (choice < 70 && collection instanceof Queue) {
      ((Queue<Object>) collection).poll();
    } else if (choice < 80 && collection instanceof Deque) {
      ((Deque<Object>) collection).pollLast();
    } else if (choice < 130 && collection instanceof Deque) {
      ((Deque<Object>) collection).addFirst(element);
    } else if (collection instanceof Queue) {
      ((Queue<Object>) collection).offer(element);
    } else {
      collection.add(element);
    }
  }

  @SuppressWarnings("unchecked")
  private static void shuffle(Map<?, ?> any, Supplier<Object> key, Supplier<Object> value) {
    Map<Object, Object> map = (Map<Object, Object>) any;
    CHANGES.add(() -> {
      for (int left = random.nextInt(300); left > 0; left--) {
        int choice = random.nextInt(200);
        if (choice == 0) {
          map.clear();
        } else if (choice < 60) {
          map.remove(key.get());
        } else {
          map.put(key.get(), value.get());
        }
      }
      ALL.add(map);
      ALL.add(Collections.unmodifiableMap(map));
    });
  }

  private static void addFixed() throws ReflectiveOperationException {
    Collections.addAll(ALL, Collections.emptyList(), Collections.emptySet(), Collections.emptyMap(),
        Collections.emptyNavigableSet(), Collections.emptyNavigableMap(), Collections.singletonList(wordOrNull()),
        Collections.singleton(word()), Collections.singletonMap(word(), wordOrNull()),
        Collections.nCopies(random.nextInt(5), word()), Arrays.asList(word(), null, word()),
        new AtomicIntegerArray(random.ints(3).toArray()), new AtomicLongArray(random.longs(3).toArray()),
        new AtomicReferenceArray<>(new Object[] {word(), null}), new ConcurrentSkipListMap<>(), new HashMap<>(),
        new LinkedTransferQueue<>(), new ArrayDeque<>(), new ConcurrentLinkedDeque<>());
    if (System.getProperty("java.specification.version").equals("1.8")) {
      return;
    }
    for (int size : new int[] {0, 1, 2, 3, 4 + random.nextInt(30)}) {
      Map<Object, Object> map = new HashMap<>();
      while (map.size() < size) {
        map.put(word(), random.nextInt());
      }
      ALL.add(List.class.getMethod("copyOf", Collection.class).invoke(null, map.keySet()));
      ALL.add(Set.class.getMethod("copyOf", Collection.class).invoke(null, map.keySet()));
      ALL.add(Map.class.getMethod("copyOf", Map.class).invoke(null, map));
    }
  }

  private static String describe(Object container) {
    StringJoiner items = new StringJoiner(",", "[", "]");
    String kind = container instanceof Map ? "map" : container instanceof Set ? "set" : "list";
    if (container instanceof Map) {
      for (Map.Entry<?, ?> entry : ((Map<?, ?>) container).entrySet()) {
        items.add("{\"key\":" + json(entry.getKey()) + ",\"value\":" + json(entry.getValue()) + "}");
      }
    } else if (container instanceof Collection) {
      for (Object element : (Collection<?>) container) {
        items.add(json(element));
      }
    } else {
      for (String element : container.toString().replaceAll("[\\[\\] ]", "").split(",")) {
        items.add(element.matches("null|-?[0-9]+") ? element : json(element));
      }
    }
    return "{\"type\":" + json(container.getClass().getName()) + ",\"kind\":" + json(kind) + ",\"value\":" + items
        + "}";
  }

  private static String json(Object value) {
    return value == null || value instanceof Number ? String.valueOf(value) : "\"" + value + "\"";
  }
}
