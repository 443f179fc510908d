import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** Threads that allocate and mutate through young and full collections. The output depends on no timing. */
public class Churn {
  static final class Node {
    long value;
    Node next;
    int[] payload;
  }

  static long work(int seed, int rounds) {
    Random random = new Random(seed);
    Node[] table = new Node[20_000];
    long[] large = null;
    long sum = 0;
    for (int round = 0; round < rounds; round++) {
      for (int step = 0; step < 20_000; step++) {
        Node fresh = new Node();
        fresh.payload = new int[random.nextInt(60) + 1];
        fresh.payload[0] = step;
        Node old = table[random.nextInt(table.length)];
        try {
          synchronized (old) {
            sum = sum * 31 + (old.value += step) + old.payload[0];
            old.next = step % 16 == 0 ? fresh : null;
          }
        } catch (NullPointerException empty) {
          sum++;
        }
        if (step % 8 == 0) {
          table[random.nextInt(table.length / 2) * 2] = fresh;
        }
      }
      if (round % 5 == 0) {
        large = new long[300_000];
      }
      sum += large[random.nextInt(large.length)] += round;
      System.arraycopy(table, 0, table, 1, table.length / 2);
      if (round % 20 == 10 + seed) {
        System.gc();
      }
    }
    return sum;
  }

  public static void main(String[] arguments) throws InterruptedException {
    int rounds = Integer.parseInt(arguments[0]);
    long[] sums = new long[4];
    List<Thread> threads = new ArrayList<>();
    for (int index = 0; index < sums.length; index++) {
      int seed = index;
      threads.add(new Thread(() -> sums[seed] = work(seed, rounds), "churn-" + seed));
      threads.get(index).start();
    }
    for (int index = 0; index < sums.length; index++) {
      threads.get(index).join();
      System.out.println(sums[index]);
    }
    System.out.println("threads in my group: " + Thread.activeCount());
  }
}
