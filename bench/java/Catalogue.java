import java.util.HashMap;
import java.util.Map;

/** Holds about as many objects as its argument says, in a map of named items, until its input ends. */
public final class Catalogue {
  // An item, its map entry, its name and the name's bytes.
  private static final int OBJECTS_PER_ITEM = 4;

  static final class Item {
    final String name;
    final long price;

    Item(int number) {
      name = "item-" + number;
      price = number;
    }
  }

  static final Map<String, Item> ITEMS = new HashMap<>();

  public static void main(String[] arguments) throws Exception {
    for (int number = Integer.parseInt(arguments[0]) / OBJECTS_PER_ITEM; number > 0; number--) {
      Item item = new Item(number);
      ITEMS.put(item.name, item);
    }
    System.out.println("items " + ITEMS.size());
    while (System.in.read() >= 0) {
    }
  }
}
