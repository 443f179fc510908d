import heapreel.Reel;

/** Marks from a compiled frame that holds an object which escape analysis has taken apart. */
public class Escapee {
  static final class Point {
    int x;
    long y;
    String label;
  }

  static void pause(int x) {
    if (x == -7) {
      Reel.mark("inside");
    }
  }

  static long compute(int x, String label) {
    Point point = new Point();
    point.x = x;
    point.y = x * 3L;
    point.label = label;
    pause(x);
    return point.x + point.y + point.label.length();
  }

  public static void main(String[] arguments) {
    long sum = 0;
    for (int x = 0; x < 50_000; x++) {
      sum += compute(x, "warm");
    }
    System.out.println(sum + compute(-7, "escaped"));
  }
}
