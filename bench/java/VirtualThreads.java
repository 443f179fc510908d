import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;

/** Many virtual threads call a set of services and park for each reply, so their stacks keep moving to the heap. */
public final class VirtualThreads {
  private static final int CLIENTS = 20_000;
  private static final int SERVICES = 500;
  private static final int CALLS = 220;

  private record Request(String text, CompletableFuture<String> reply) {}

  public static void main(String[] args) throws ExecutionException, InterruptedException {
    List<BlockingQueue<Request>> services = new ArrayList<>();
    for (int number = 0; number < SERVICES; number++) {
      BlockingQueue<Request> inbox = new LinkedBlockingQueue<>();
      services.add(inbox);
      Thread.startVirtualThread(() -> serve(inbox));
    }
    Checksum checksum = new Checksum();
    try (ExecutorService executor = Executors.newVirtualThreadPerTaskExecutor()) {
      List<Future<Long>> results = new ArrayList<>();
      for (int number = 0; number < CLIENTS; number++) {
        SplittableRandom random = new SplittableRandom(number);
        results.add(executor.submit(() -> call(services, random)));
      }
      for (Future<Long> result : results) {
        checksum.add(result.get());
      }
    }
    checksum.print();
  }

  private static void serve(BlockingQueue<Request> inbox) {
    try {
      while (true) {
        Request request = inbox.take();
        request.reply().complete(new StringBuilder(request.text()).reverse().toString());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private static long call(List<BlockingQueue<Request>> services, SplittableRandom random)
      throws ExecutionException, InterruptedException {
    Checksum replies = new Checksum();
    for (int number = 0; number < CALLS; number++) {
      Request request = new Request("order-" + random.nextLong(), new CompletableFuture<>());
      services.get(random.nextInt(SERVICES)).put(request);
      replies.add(request.reply().get().hashCode());
    }
    return replies.value();
  }
}
