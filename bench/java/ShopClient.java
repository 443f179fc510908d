import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.SplittableRandom;

/** One connection to ShopServer and the customers who share it. A bare socket leaves most of the CPU to the server. */
final class ShopClient implements Closeable {
  private static final int CUSTOMERS = 1000;
  private static final int TIMEOUT_MS = 120_000;
  private static final String[] ACTIONS = {"view", "view", "view", "view", "list", "list", "list", "add", "add", "buy"};

  final Checksum replies = new Checksum();
  private final String[] cookies = new String[CUSTOMERS];
  private final SplittableRandom random;
  private final Socket socket;
  private final DataInputStream input;

  ShopClient(int port, int seed) throws IOException {
    random = new SplittableRandom(seed);
    socket = new Socket("127.0.0.1", port);
    socket.setTcpNoDelay(true);
    socket.setSoTimeout(TIMEOUT_MS);
    input = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
  }

  void request() throws IOException {
    int customer = random.nextInt(CUSTOMERS);
    String action = ACTIONS[random.nextInt(ACTIONS.length)];
    String method = action.equals("add") || action.equals("buy") ? "POST" : "GET";
    String cookie = cookies[customer] == null ? "" : "Cookie: " + cookies[customer] + "\r\n";
    String request = method + " /" + action + "?id=" + random.nextInt(ShopServer.PRODUCTS)
        + " HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: 0\r\n" + cookie + "\r\n";
    socket.getOutputStream().write(request.getBytes(StandardCharsets.US_ASCII));

    String status = readLine();
    if (!status.startsWith("HTTP/1.1 200")) {
      throw new IOException("the shop answered " + status);
    }
    int length = 0;
    for (String header = readLine(); !header.isEmpty(); header = readLine()) {
      String value = header.substring(header.indexOf(' ') + 1);
      if (header.startsWith("Content-Length:")) {
        length = Integer.parseInt(value);
      } else if (header.startsWith("Set-Cookie:")) {
        cookies[customer] = value.substring(0, value.indexOf(';'));
      }
    }
    byte[] body = new byte[length];
    input.readFully(body);
    replies.add(Arrays.hashCode(body));
  }

  private String readLine() throws IOException {
    StringBuilder line = new StringBuilder();
    for (int next = input.read(); next != '\n'; next = input.read()) {
      if (next < 0) {
        throw new EOFException("the shop closed the connection");
      }
      if (next != '\r') {
        line.append((char) next);
      }
    }
    return line.toString();
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
