import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.SplittableRandom;

/** An in-memory H2 database: loads accounts, then makes transfers between uniformly random ones. */
public final class H2Bank {
  private static final int ACCOUNTS = Size.of(500_000);
  private static final int TRANSFERS = Size.of(200_000);

  public static void main(String[] args) throws SQLException {
    SplittableRandom random = new SplittableRandom(1);
    Checksum checksum = new Checksum();
    try (Connection db = DriverManager.getConnection("jdbc:h2:mem:bank"); Statement sql = db.createStatement()) {
      sql.execute("create table account(id int primary key, owner varchar(40), branch int, balance bigint)");
      sql.execute("create index on account(branch)");
      sql.execute("create table transfer(id int primary key, payer int, payee int, amount int)");
      db.setAutoCommit(false);
      openAccounts(db, random);
      transfer(db, random, checksum);
      try (ResultSet totals = sql.executeQuery("select sum(balance) from account group by branch order by branch")) {
        while (totals.next()) {
          checksum.add(totals.getLong(1));
        }
      }
    }
    checksum.print();
  }

  private static void openAccounts(Connection db, SplittableRandom random) throws SQLException {
    try (PreparedStatement insert = db.prepareStatement("insert into account values(?, ?, ?, ?)")) {
      for (int id = 0; id < ACCOUNTS; id++) {
        insert.setInt(1, id);
        insert.setString(2, "owner-" + Long.toString(random.nextLong(), 36));
        insert.setInt(3, random.nextInt(1000));
        insert.setLong(4, random.nextInt(1_000_000));
        insert.executeUpdate();
        if (id % 1000 == 999) {
          db.commit();
        }
      }
    }
  }

  private static void transfer(Connection db, SplittableRandom random, Checksum checksum) throws SQLException {
    try (PreparedStatement update = db.prepareStatement("update account set balance = balance + ? where id = ?");
         PreparedStatement log = db.prepareStatement("insert into transfer values(?, ?, ?, ?)");
         PreparedStatement balance = db.prepareStatement("select balance from account where id = ?")) {
      for (int id = 0; id < TRANSFERS; id++) {
        int payer = random.nextInt(ACCOUNTS);
        int payee = random.nextInt(ACCOUNTS);
        int amount = random.nextInt(1000);
        execute(update, -amount, payer);
        execute(update, amount, payee);
        execute(log, id, payer, payee, amount);
        balance.setInt(1, payer);
        try (ResultSet row = balance.executeQuery()) {
          row.next();
          checksum.add(row.getLong(1));
        }
        db.commit();
      }
    }
  }

  private static void execute(PreparedStatement statement, int... values) throws SQLException {
    for (int index = 0; index < values.length; index++) {
      statement.setInt(index + 1, values[index]);
    }
    statement.executeUpdate();
  }
}
