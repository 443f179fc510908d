import heapreel.Reel;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/**
 * Mutates a graph with every field type. It prints a JSON line for each store, saying where it was made, and one for
 * each of 20 marks, with every value as the program sees it.
 */
public class MutatedGraph {
  enum Colour { RED, GREEN, BLUE }

  static class Base { long wide; }

  static final class Node extends Base {
    final int id;
    boolean flag;
    byte tiny;
    char letter = 'a';
    short small;
    int count;
    float ratio;
    double precise;
    String name;
    Colour colour;
    Long boxed;
    Node next;
    final int[] cells = new int[2100]; // Element 1050 is a page from both ends.

    Node(int id) {
      this.id = id;
    }
  }

  public static final class Guest { public int serial = Integer.getInteger("guest"); }

  static final Node[] NODES = new Node[6];
  static final int[] SLOW = new int[2100]; // One line stores to it once a round, so what that stores always lasts.
  static int total;
  static Object guest;

  static Random random;
  static final List<String> stores = new ArrayList<>();

  static String json(Object value) {
    if (value instanceof Node) {
      return "" + ((Node) value).id;
    }
    if (!(value instanceof String || value instanceof Character || value instanceof Colour)) {
      return String.valueOf(value);
    }
    StringBuilder text = new StringBuilder("\"");
    for (char unit : value.toString().toCharArray()) {
      text.append(String.format("\\u%04x", (int) unit));
    }
    return text + "\"";
  }

  static <T> T note(Node node, String field, T value) {
    String path = node == null ? field : "NODES[" + node.id + "]." + field;
    stores.add(String.format("{\"store\":\"%s\",\"value\":%s,\"line\":%d,\"thread\":\"%s\"}", path, json(value),
        new Throwable().getStackTrace()[1].getLineNumber(), Thread.currentThread().getName()));
    return value;
  }

  // Most fields have two lines that store to them, so that a wrong writer shows.
  static void mutate() {
    Node node = NODES[random.nextInt(NODES.length)];
    int number = random.nextInt();
    switch (random.nextInt(20)) {
      case 0:
        node.flag = note(node, "flag", !node.flag);
        node.tiny = note(node, "tiny", (byte) number);
        break;
      case 1:
        node.tiny = note(node, "tiny", (byte) number);
        node.flag = note(node, "flag", number > 0);
        break;
      case 2:
        node.letter = note(node, "letter", (char) (number & 0x7fff));
        node.small = note(node, "small", (short) number);
        break;
      case 3:
        node.ratio = note(node, "ratio", number % 1000 / 8f);
        node.precise = note(node, "precise", random.nextGaussian());
        break;
      case 4:
        node.wide = note(node, "wide", random.nextLong());
        node.boxed = note(node, "boxed", number > 0 ? Long.valueOf(random.nextLong()) : null);
        break;
      case 5:
        node.name = note(node, "name", (number > 0 ? "caf\u00e9 " : "\u65e5\ud83d\ude00 ") + number);
        node.colour = note(node, "colour", Colour.values()[random.nextInt(3)]);
        break;
      case 6:
      case 7:
        node.next = note(node, "next", NODES[random.nextInt(NODES.length)]);
        break;
      case 8:
      case 9:
        node.count = note(node, "count", number);
        node.count = note(node, "count", number + 1);
        break;
      case 10:
      case 11:
        node.count = note(node, "count", number);
        break;
      case 12:
        node.cells[1050] = note(node, "cells[1050]", number);
        node.cells[1050] = note(node, "cells[1050]", ~number);
        break;
      case 13:
        total = note(null, "total", number);
        break;
      case 14:
        total = note(null, "total", total + 1);
        break;
      default:
        node.cells[1050] = note(node, "cells[1050]", number);
    }
  }

  static void mark(int round) {
    List<String> nodes = new ArrayList<>();
    for (Node node : NODES) {
      nodes.add(String.format("{\"id\":%d,\"wide\":%d,\"flag\":%s,\"tiny\":%d,\"letter\":%s,\"small\":%d,\"count\":%d,"
              + "\"ratio\":%s,\"precise\":%s,\"name\":%s,\"colour\":%s,\"boxed\":%s,\"next\":%s,\"cells\":%d}",
          node.id, node.wide, node.flag, node.tiny, json(node.letter), node.small, node.count, node.ratio, node.precise,
          json(node.name), json(node.colour), node.boxed, json(node.next), node.cells[1050]));
    }
    stores.forEach(System.out::println);
    stores.clear();
    System.out.printf("{\"mark\":\"m%d\",\"total\":%d,\"guest\":%s,\"nodes\":%s}%n", round, total,
        guest == null ? null : System.getProperty("guest"), nodes);
    Reel.mark("m" + round);
  }

  public static void main(String[] arguments) throws Exception {
    random = new Random(Long.parseLong(arguments[0]));
    for (int id = 0; id < NODES.length; id++) {
      NODES[id] = new Node(id);
    }
    for (int round = 0; round < 20; round++) {
      for (int step = 0; step < 6; step++) {
        mutate();
      }
      if (round % 3 == 1) {
        YoungCollection.run();
      }
      if (round % 6 == 2 || round % 6 == 4) {
        System.setProperty("guest", "" + round);
        guest = round % 6 == 2 ? ThrowawayLoader.instantiate("MutatedGraph$Guest") : null;
      }
      if (round % 6 == 5) {
        System.gc();
      }
      Thread helper = new Thread(() -> {
        for (int step = 0; step < 6; step++) {
          mutate();
        }
      }, "helper-" + round);
      helper.start();
      helper.join();
      SLOW[1050] = note(null, "SLOW[1050]", round + 1);
      mark(round);
    }
  }
}
