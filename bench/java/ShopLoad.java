import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;

/** Sends ShopServer a fixed number of requests in a closed loop, and then a fixed number at a fixed rate. */
public final class ShopLoad {
  private static final int CONNECTIONS = 8;

  private interface Request {
    void send(ShopClient client, int number) throws IOException;
  }

  private final List<ShopClient> clients = new ArrayList<>();
  private final ExecutorService threads = Executors.newFixedThreadPool(CONNECTIONS);

  /** Arguments: the port on 127.0.0.1, closed-loop requests, fixed-rate requests, and their rate a second. */
  public static void main(String[] args) throws ExecutionException, IOException, InterruptedException {
    int[] numbers = Arrays.stream(args).mapToInt(Integer::parseInt).toArray();
    ShopLoad load = new ShopLoad();
    try {
      for (int seed = 0; seed < CONNECTIONS; seed++) {
        load.clients.add(new ShopClient(numbers[0], seed));
      }
      load.closedLoop(numbers[1]);
      if (numbers[2] > 0) {
        load.fixedRate(numbers[2], numbers[3]);
      }
      Checksum checksum = new Checksum();
      load.clients.forEach(client -> checksum.add(client.replies.value()));
      checksum.print();
    } finally {
      load.threads.shutdown();
      for (ShopClient client : load.clients) {
        client.close();
      }
    }
  }

  private void closedLoop(int count) throws ExecutionException, InterruptedException {
    long start = System.nanoTime();
    sendAll(count, (client, number) -> client.request());
    System.out.println("closed-loop-ns " + (System.nanoTime() - start));
  }

  private void fixedRate(int count, int perSecond) throws ExecutionException, InterruptedException {
    long[] latencies = new long[count];
    long start = System.nanoTime();
    sendAll(count, (client, number) -> {
      long due = start + number * 1_000_000_000L / perSecond;
      while (System.nanoTime() < due) {
        LockSupport.parkNanos(due - System.nanoTime());
      }
      client.request();
      // From when it was due, so that a pause counts against every request that it holds up.
      latencies[number] = System.nanoTime() - due;
    });
    Arrays.sort(latencies);
    System.out.println("p99-ns " + latencies[(count * 99 + 99) / 100 - 1]);
  }

  private void sendAll(int count, Request request) throws ExecutionException, InterruptedException {
    List<Future<?>> results = new ArrayList<>();
    for (int connection = 0; connection < CONNECTIONS; connection++) {
      int first = connection;
      results.add(threads.submit(() -> {
        for (int number = first; number < count; number += CONNECTIONS) {
          request.send(clients.get(first), number);
        }
        return null;
      }));
    }
    for (Future<?> result : results) {
      result.get();
    }
  }
}
