import heapreel.Reel;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import org.h2.tools.Server;

/**
 * H2 on a file, served on loopback to two tellers who never rest. Each knows what its own accounts should hold, and the
 * program ends with status 1 at the first request that fails or is answered wrongly.
 */
public final class Ledger {
  private static final int TELLERS = 2;
  private static final int ACCOUNTS = 2000;
  private static final ReadWriteLock QUIET = new ReentrantReadWriteLock(true);

  static final long[] BALANCES = new long[ACCOUNTS];
  static final AtomicLong REQUESTS = new AtomicLong();
  static final Receipt LAST = new Receipt();

  static final class Receipt { long amount; }

  private static void pay(PreparedStatement update, PreparedStatement query, int account, int amount)
      throws SQLException {
    update.setInt(1, amount);
    update.setInt(2, account);
    update.executeUpdate();
    BALANCES[account] += amount;
    if (account == 0) {
      LAST.amount = amount; // receipt
    }
    query.setInt(1, account);
    try (ResultSet row = query.executeQuery()) {
      if (!row.next() || row.getLong(1) != BALANCES[account]) {
        throw new SQLException("account " + account + " has a wrong balance");
      }
    }
    REQUESTS.addAndGet(2);
  }

  private static void serve(String url, int teller) {
    SplittableRandom random = new SplittableRandom(teller);
    try (Connection db = DriverManager.getConnection(url);
         PreparedStatement update = db.prepareStatement("update account set balance = balance + ? where id = ?");
         PreparedStatement query = db.prepareStatement("select balance from account where id = ?")) {
      for (long count = 0;; count++) {
        int account = (count % 16 == 0 ? 0 : random.nextInt(ACCOUNTS / TELLERS)) * TELLERS + teller;
        QUIET.readLock().lock();
        pay(update, query, account, 1 + random.nextInt(1000));
        QUIET.readLock().unlock();
      }
    } catch (Throwable failure) {
      failure.printStackTrace();
      Runtime.getRuntime().halt(1);
    }
  }

  /** "run N" waits for that many more requests. "mark NAME" does so while nothing changes, and tells some values. */
  private static String obey(String verb, String operand) throws InterruptedException {
    if (verb.equals("run")) {
      for (long goal = REQUESTS.get() + Long.parseLong(operand); REQUESTS.get() < goal;) {
        Thread.sleep(2);
      }
      return "" + REQUESTS.get();
    }
    QUIET.writeLock().lock();
    Reel.mark(operand);
    String values = REQUESTS.get() + " " + BALANCES[0] + " " + BALANCES[ACCOUNTS - 1] + " " + LAST.amount;
    QUIET.writeLock().unlock();
    return values;
  }

  public static void main(String[] arguments) throws Exception {
    System.setProperty("h2.bindAddress", "127.0.0.1");
    Server server = Server.createTcpServer("-tcpPort", "0", "-tcpDaemon", "-ifNotExists", "-baseDir", ".").start();
    String url = "jdbc:h2:tcp://127.0.0.1:" + server.getPort() + "/ledger;WRITE_DELAY=10;DB_CLOSE_ON_EXIT=FALSE";
    Statement sql = DriverManager.getConnection(url).createStatement();
    sql.execute("create table account(id int primary key, balance bigint)");
    sql.execute("insert into account select x - 1, 0 from system_range(1, " + ACCOUNTS + ")");
    for (int number = 0; number < TELLERS; number++) {
      int teller = number;
      Thread thread = new Thread(() -> serve(url, teller), "teller-" + teller);
      thread.setDaemon(true);
      thread.start();
    }
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
    for (String command = input.readLine(); command != null; command = input.readLine()) {
      System.out.println(obey(command.split(" ")[0], command.split(" ")[1]));
    }
    sql.close();
  }
}
