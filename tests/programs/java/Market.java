import heapreel.Reel;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Trades for four rounds. After each it prints, as a line of JSON, what queries should find, and marks "round0" and so
 * on. With an argument, it then waits for its input to end.
 */
public class Market {
  enum Status { NEW, PAID, SHIPPED }

  interface Priced {}

  static final class Customer {
    int id;
    String name;
  }

  static class Order implements Priced {
    long id;
    int total;
    int paid;
    Status status;
    Customer customer;
    int customerId;
    Object note;
  }

  static final class Voucher implements Priced { int total = -7; }

  static final class Pool {
    static final int MOST = 2;
    static final List<Object> LIVE = new ArrayList<>();
    static int open;
  }

  abstract static class Base { int depth = 1; }

  static final class Odd extends Base {
    int depth = 2;
    String address = "Elm Street";
    int epoch = 99;
    int x = 3;
    int X = 4;
    int group = 5;
  }

  static final class Tag { int small = 1; }

  static final class TAG { int big = 2; }

  public static final class Plugin { int version = 6; }

  static final class Late { int round = 3; }

  static final class Kinds {
    boolean flag = true;
    char letter = '\u00e9';
    float tenth = 0.1f;
    double nan = Double.NaN;
    long least = Long.MIN_VALUE;
    Integer boxed = 1000;
    BigDecimal price = new BigDecimal("2.50");
    BigDecimal precise = new BigDecimal("0.12345678901234567890123");
    LocalDate day = LocalDate.of(2024, 2, 29);
    Optional<String> nick = Optional.of("ann");
    AtomicLong hits = new AtomicLong(8);
    String formula = "=1+1";
    String hostile = "a\u001b[2J,\"b\"\nc";
    long[] block = new long[1000];
  }

  static final Random RANDOM = new Random(7);
  static final List<Customer> CUSTOMERS = new ArrayList<>();
  static final List<Order> ORDERS = new ArrayList<>();
  static final Map<String, Order> BY_CODE = new LinkedHashMap<>();
  static List<Object> oddities;
  static Late late;
  static int nextId;
  static int totalsStored;

  public static void main(String[] arguments) throws Exception {
    oddities = Arrays.asList(new Odd(), new Tag(), new TAG(), new Frames(), new Voucher(), new Kinds(), new Plugin(),
        ThrowawayLoader.instantiate("Market$Plugin"));
    for (int id = 0; id < 12; id++) {
      Customer customer = new Customer();
      customer.id = id;
      customer.name = "customer-" + id % 9;
      CUSTOMERS.add(customer);
    }
    for (int round = 0; round < 4; round++) {
      trade(round);
      System.out.println(truth());
      Reel.mark("round" + round);
    }
    if (arguments.length > 0) {
      System.in.read();
    }
  }

  static void charge(Order order, int total) {
    order.total = total; // charge
    totalsStored++;
  }

  static void trade(int round) throws Exception {
    for (int count = 0; count < 60; count++) {
      Order order = new Order();
      order.id = nextId++;
      order.status = Status.NEW;
      order.customer = CUSTOMERS.get(RANDOM.nextInt(CUSTOMERS.size()));
      order.customerId = order.customer.id;
      order.note = new Object[] {null, 5, "5", 5.0, "rush", "RUSH", order.customer}[RANDOM.nextInt(7)];
      charge(order, 1 + RANDOM.nextInt(100));
      ORDERS.add(order);
    }
    for (int count = 0; count < 20; count++) {
      ORDERS.get(RANDOM.nextInt(ORDERS.size())).status = Status.values()[RANDOM.nextInt(3)];
      ORDERS.remove(10 + RANDOM.nextInt(ORDERS.size() - 10));
    }
    BY_CODE.put("code-" + round, ORDERS.get(round));
    Pool.open++;
    if (round != 2) {
      Pool.LIVE.add(new Object());
    }
    if (round == 2) {
      // The second thread finds the order at another address.
      System.gc();
      Thread clerk = new Thread(() -> charge(ORDERS.get(3), -5), "clerk");
      clerk.start();
      clerk.join();
    }
    if (round == 3) {
      ORDERS.get(5).paid = 500;
      late = new Late();
    }
  }

  static String truth() {
    Map<String, int[]> byStatus = new TreeMap<>();
    Map<String, int[]> byName = new TreeMap<>();
    for (Order order : ORDERS) {
      count(byStatus, order.status.name(), order);
      count(byName, order.customer.name, order);
    }
    StringJoiner ids = new StringJoiner(",", "[", "]");
    ORDERS.forEach(order -> ids.add(Long.toString(order.id)));
    return "{\"by_status\":" + rows(byStatus) + ",\"by_name\":" + rows(byName) + ",\"ids\":" + ids
        + ",\"stores\":" + totalsStored + "}";
  }

  static void count(Map<String, int[]> groups, String key, Order order) {
    int[] group = groups.computeIfAbsent(key, unused -> new int[2]);
    group[0]++;
    group[1] += order.total;
  }

  static String rows(Map<String, int[]> groups) {
    StringJoiner rows = new StringJoiner(",", "[", "]");
    groups.forEach((key, group) -> rows.add("[\"" + key + "\"," + group[0] + "," + group[1] + "]"));
    return rows.toString();
  }
}

/** Its name is that of a table. */
final class Frames { int count = 24; }
