import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpSession;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.apache.catalina.Context;
import org.apache.catalina.LifecycleException;
import org.apache.catalina.connector.Connector;
import org.apache.catalina.session.StandardManager;
import org.apache.catalina.startup.Tomcat;

/** A shop on embedded Tomcat, with a catalogue, sessions, carts and orders. Serves on loopback until its input ends. */
public final class ShopServer extends HttpServlet {
  static final int PRODUCTS = 100_000;
  private static final int PAGE_SIZE = 20;

  private static final class Product {
    final int id;
    final String name;
    final int cents;
    final AtomicInteger views = new AtomicInteger();
    final AtomicInteger sold = new AtomicInteger();

    Product(int id, SplittableRandom random) {
      this.id = id;
      this.name = "product-" + Long.toString(random.nextLong(), 36);
      this.cents = random.nextInt(100_000);
    }

    String toJson() {
      return "{\"id\":" + id + ",\"name\":\"" + name + "\",\"cents\":" + cents + "}";
    }
  }

  private final List<Product> catalogue = new ArrayList<>();
  private final Queue<List<Product>> orders = new ConcurrentLinkedQueue<>();

  /** Argument: a folder for Tomcat's files. */
  public static void main(String[] args) throws IOException, LifecycleException {
    Tomcat tomcat = new Tomcat();
    tomcat.setBaseDir(args[0]);
    tomcat.setSilent(true);
    Connector connector = new Connector();
    connector.setPort(0);
    connector.setProperty("address", "127.0.0.1");
    connector.setProperty("maxKeepAliveRequests", "-1");
    tomcat.setConnector(connector);
    Context context = tomcat.addContext("", null);
    // Tomcat 9 would try to save the sessions when it stops.
    StandardManager sessions = new StandardManager();
    sessions.setPathname(null);
    context.setManager(sessions);
    ShopServer shop = new ShopServer();
    Tomcat.addServlet(context, "shop", shop).addMapping("/*");
    tomcat.start();

    System.out.println("port " + connector.getLocalPort());
    System.in.read();
    tomcat.stop();
    tomcat.destroy();
    shop.printChecksum();
  }

  private ShopServer() {
    SplittableRandom random = new SplittableRandom(1);
    for (int id = 0; id < PRODUCTS; id++) {
      catalogue.add(new Product(id, random));
    }
  }

  @Override
  protected void service(HttpServletRequest request, HttpServletResponse response) throws IOException {
    byte[] body = answer(request.getPathInfo(), Integer.parseInt(request.getParameter("id")), request.getSession())
                      .getBytes(StandardCharsets.UTF_8);
    response.setContentType("application/json");
    response.setContentLength(body.length);
    response.getOutputStream().write(body);
  }

  private String answer(String action, int id, HttpSession session) {
    Product product = catalogue.get(id);
    switch (action) {
      case "/view":
        product.views.incrementAndGet();
        return product.toJson();
      case "/list":
        return toJson(catalogue.subList(id, Math.min(PRODUCTS, id + PAGE_SIZE)));
      case "/add":
        cartOf(session).add(product);
        return toJson(cartOf(session));
      case "/buy":
        List<Product> order = cartOf(session);
        session.removeAttribute("cart");
        order.add(product);
        order.forEach(item -> item.sold.incrementAndGet());
        orders.add(order);
        return toJson(order);
      default:
        throw new IllegalArgumentException(action);
    }
  }

  @SuppressWarnings("unchecked")
  private static List<Product> cartOf(HttpSession session) {
    if (session.getAttribute("cart") == null) {
      session.setAttribute("cart", new ArrayList<Product>());
    }
    return (List<Product>) session.getAttribute("cart");
  }

  private static String toJson(List<Product> products) {
    return products.stream().map(Product::toJson).collect(Collectors.joining(",", "[", "]"));
  }

  private void printChecksum() {
    Checksum checksum = new Checksum();
    checksum.add(orders.size());
    for (Product product : catalogue) {
      checksum.add(product.views.get());
      checksum.add(product.sold.get());
    }
    checksum.print();
  }
}
