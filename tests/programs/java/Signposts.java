import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/**
 * Holds every kind of link that a path can take. It prints each path, a tab, and the whole number that it leads to or
 * "nowhere"; then an empty line. It ends with its input.
 */
public class Signposts {
  static class Base {
    static short inherited = -7;
    int hidden = 1;
  }

  static final class Derived extends Base {
    long hidden = 1L << 40;
    byte small = -3;
    char letter = '€';
    Derived next;
  }

  static final class Post {
    final int number;

    Post(int number) {
      this.number = number;
    }
  }

  static final Derived DERIVED = new Derived();
  static final long[][] GRID = {{1, 2}, {}, {3}};
  static final List<Post> LIST = new ArrayList<>(Arrays.asList(new Post(10), new Post(11), new Post(12)));
  static final Map<Object, Post> HASHED = new HashMap<>();
  static final Map<Object, Post> LINKED = new LinkedHashMap<>();
  static final Map<Object, Post> CONCURRENT = new ConcurrentHashMap<>();
  static final Map<Object, Post> UNUSED = new HashMap<>();

  static void show(String path, Object value) {
    System.out.println("Signposts." + path + "\t" + value);
  }

  static void put(String name, Map<Object, Post> map, Object key, String literal) {
    map.put(key, new Post(map.size()));
    show(name + "[" + literal + "].number", map.get(key).number);
  }

  static void fill(String name, Map<Object, Post> map) {
    // These all have one hash code, so their bucket becomes a tree.
    for (int bits = 0; bits < 32; bits++) {
      String key = "";
      for (int bit = 0; bit < 5; bit++) {
        key += (bits >> bit & 1) == 0 ? "Aa" : "BB";
      }
      put(name, map, key, '"' + key + '"');
    }
    put(name, map, "", "\"\"");
    put(name, map, "é", "\"\\u00e9\"");
    put(name, map, "😀", "\"\\ud83d\\ude00\"");
    put(name, map, -5, "-5");
    put(name, map, -6L, "-6");
    put(name, map, 1L << 40, "1099511627776");
    put(name, map, (byte) 9, "9");
    put(name, map, 'x', "'x'");
    put(name, map, true, "true");
    put(name, map, TimeUnit.DAYS, "DAYS");
    for (String absent : new String[] {"\"Aa\"", "4", "false", "HOURS", "null"}) {
      show(name + "[" + absent + "].number", "nowhere");
    }
  }

  public static void main(String[] arguments) throws Exception {
    DERIVED.next = new Derived();
    LIST.remove(2);
    show("Derived.inherited", Base.inherited);
    show("DERIVED.hidden", DERIVED.hidden);
    show("DERIVED.super.hidden", ((Base) DERIVED).hidden);
    show("DERIVED.next.small", DERIVED.next.small);
    show("DERIVED.letter", (int) DERIVED.letter);
    show("GRID[2][0]", GRID[2][0]);
    show("LIST[1].number", LIST.get(1).number);
    for (String path : new String[] {"DERIVED.super.super.hidden", "DERIVED.next.next.small", "DERIVED.absent",
             "DERIVED.small.more", "DERIVED[0]", "GRID[1][0]", "GRID[-1]", "GRID[3]", "LIST[2]", "UNUSED[1]"}) {
      show(path, "nowhere");
    }
    fill("HASHED", HASHED);
    fill("LINKED", LINKED);
    fill("CONCURRENT", CONCURRENT);
    System.out.println();
    System.in.read();
  }
}
