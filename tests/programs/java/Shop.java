import heapreel.Reel;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A quiet program to take cores of. It runs each line of its input as a command, and answers "done". */
public final class Shop {
  static final class Settings {
    int timeout = 30;
    String region = "north";
    double rate = 0.25;
  }

  static final class Order {
    final int id;
    long cents;
    Order related;

    Order(int id) {
      this.id = id;
      cents = 100L * id;
    }
  }

  static final class Receipt {}

  static final class OnStack { int visits; }

  static final class Pinned {}

  static final class Door { static int opened = 1; }

  static final Settings SETTINGS = new Settings();
  static final List<Order> ORDERS = new ArrayList<>();
  static final Map<String, Order> BY_CUSTOMER = new HashMap<>();
  static final List<Receipt> RECEIPTS = new ArrayList<>();
  static volatile Object litter;

  private static native void holdGlobally(Object object);

  private static void fill() {
    for (int id = 0; id < 500; id++) {
      // Garbage in between, so that a full collection moves every order.
      litter = new byte[200];
      ORDERS.add(new Order(id));
      ORDERS.get(id).related = ORDERS.get(id / 2);
    }
    litter = null;
    BY_CUSTOMER.put("ann", new Order(1000));
    BY_CUSTOMER.put("bob", new Order(1001));
    System.loadLibrary("test_natives");
    holdGlobally(new Pinned());
  }

  private static void change() {
    SETTINGS.timeout = 45;
    ORDERS.get(7).related = ORDERS.get(400);
    BY_CUSTOMER.get("ann").cents = -1;
  }

  private static void grow() {
    for (int count = 0; count < 40; count++) {
      RECEIPTS.add(new Receipt());
    }
    BY_CUSTOMER.remove("bob");
    SETTINGS.region = "\u001b[31msouth";
  }

  private static void startAllocating() {
    for (int count = 0; count < 2; count++) {
      Thread thread = new Thread(() -> {
        for (int size = 0;; size = (size + 97) % 1000) {
          litter = size % 3 == 0 ? new long[size / 8] : new Object[] {new Receipt(), "x" + size};
        }
      });
      thread.setDaemon(true);
      thread.start();
    }
    while (litter == null) {
      Thread.yield();
    }
  }

  public static void main(String[] arguments) throws Exception {
    // On a thread of its own, which leaves no stale words on this stack.
    Thread filler = new Thread(Shop::fill);
    filler.start();
    filler.join();
    OnStack local = new OnStack();
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = input.readLine()) != null; System.out.println("done")) {
      if (line.equals("change")) {
        change();
      } else if (line.equals("grow")) {
        grow();
      } else if (line.equals("open")) {
        OwnPage.disturb();
        Door.opened = 2; // opens
      } else if (line.equals("fit door")) {
        OwnPage.tenureStatics("Shop$Door");
        // The first time, this loads a class, which a diff would list as born.
        OwnPage.disturb();
      } else if (line.equals("visit")) {
        local.visits++;
      } else if (line.equals("collect")) {
        System.gc();
      } else if (line.equals("allocate")) {
        startAllocating();
      } else if (line.startsWith("mark ")) {
        Reel.mark(line.substring(5));
      }
    }
  }
}
