import heapreel.Reel;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.Random;

/**
 * A random graph with sharing and circles at every level. Its argument is the MiB of ballast. It marks "built", drops
 * some and marks "thinned", then says "ready" and waits for its input to end.
 */
public class Tangle {
  static final class Knot {
    Object left;
    Object right;
    Object extra;
  }

  static final class World {
    final Knot[] bushes = new Knot[12];
    final Map<String, Knot> byName = new HashMap<>();
    final List<Knot> queue = new LinkedList<>();
  }

  static class Base { byte[] hidden = new byte[300_000]; }

  static final class Hider extends Base { byte[] hidden = new byte[200_000]; }

  static World world = new World();
  static Hider hider = new Hider();
  static long[] ballast;

  static Knot bush(Random random, int size) {
    List<Knot> knots = new ArrayList<>();
    knots.add(new Knot());
    while (knots.size() < size) {
      Knot parent = knots.get(random.nextInt(knots.size()));
      Knot child = new Knot();
      if (parent.left == null) {
        parent.left = child;
      } else if (parent.right == null) {
        parent.right = child;
      } else {
        continue;
      }
      knots.add(child);
    }
    for (Knot knot : knots) {
      Object[] extras = {knots.get(random.nextInt(size)), new int[random.nextInt(300)], "knot " + random.nextInt(),
          new Object[] {knots.get(random.nextInt(size)), new byte[random.nextInt(50)]}};
      int choice = random.nextInt(12);
      knot.extra = choice < extras.length ? extras[choice] : null;
    }
    return knots.get(0);
  }

  static void build() {
    Random random = new Random(7);
    for (int index = 0; index < world.bushes.length; index++) {
      world.bushes[index] = bush(random, 20 << index / 2);
    }
    for (int index = 0; index < 300; index++) {
      Knot knot = bush(random, 1 + random.nextInt(20));
      world.byName.put("name " + index, knot);
      world.queue.add(index % 3 == 0 ? knot : bush(random, 3));
    }
  }

  public static void main(String[] arguments) throws Exception {
    ballast = new long[Integer.parseInt(arguments[0]) << 17];
    build();
    Reel.mark("built");
    world.bushes[11] = null;
    Reel.mark("thinned");
    System.out.println("ready");
    System.in.read();
  }
}
