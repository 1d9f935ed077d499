import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Random;
import java.util.Scanner;
import java.util.concurrent.atomic.LongAdder;

/**
 * Tellers who move money and print statements, without rest, in the database at a JDBC address. Each line of input is a
 * number of milliseconds, and is answered with the transactions in each second of them.
 */
public final class Bank {
  private static final int ACCOUNTS = 100_000;
  private static final int ENTRIES_KEPT = 4;
  private static final int TELLERS = 4;
  private static final LongAdder transactions = new LongAdder();

  public static void main(String[] arguments) throws Exception {
    String address = arguments[0];
    try (Connection first = DriverManager.getConnection(address);
        Statement sql = first.createStatement();
        Scanner input = new Scanner(System.in, "UTF-8")) {
      sql.execute("CREATE TABLE account(id INT PRIMARY KEY, owner VARCHAR, balance DECIMAL(12, 2))"
          + " AS SELECT x, 'customer ' || x, 1000 FROM SYSTEM_RANGE(0, " + ACCOUNTS + ")");
      sql.execute("CREATE TABLE entry(account INT, line INT, amount DECIMAL(12, 2), made TIMESTAMP, PRIMARY KEY(account, line))");
      for (int i = 0; i < TELLERS; i++) {
        Connection own = DriverManager.getConnection(address);
        Random random = new Random(i);
        Thread teller = new Thread(() -> serve(own, random), "teller-" + i);
        teller.setDaemon(true);
        teller.start();
      }
      while (input.hasNextLong()) {
        long start = System.nanoTime();
        transactions.reset();
        Thread.sleep(input.nextLong());
        System.out.println(transactions.sum() * 1e9 / (System.nanoTime() - start));
      }
    }
  }

  private static void serve(Connection database, Random random) {
    try (PreparedStatement pay = database.prepareStatement("UPDATE account SET balance = balance + ? WHERE id = ?");
        PreparedStatement note = database.prepareStatement("MERGE INTO entry VALUES(?, ?, ?, LOCALTIMESTAMP)");
        PreparedStatement list = database.prepareStatement("SELECT owner, SUM(amount) FROM account JOIN entry"
            + " ON account = id WHERE id BETWEEN ? AND ? GROUP BY owner ORDER BY 2")) {
      database.setAutoCommit(false);
      while (true) {
        // Rows are locked in the order of their keys, so tellers cannot deadlock.
        int from = random.nextInt(ACCOUNTS / 10);
        int amount = random.nextInt(100);
        bind(pay, -amount, from).execute();
        bind(pay, amount, from + 1 + random.nextInt(ACCOUNTS - from)).execute();
        bind(note, from, random.nextInt(ENTRIES_KEPT), amount).execute();
        try (ResultSet rows = bind(list, from, from + 10).executeQuery()) {
          while (rows.next()) {
            rows.getString(1);
          }
        }
        database.commit();
        transactions.increment();
      }
    } catch (SQLException failure) {
      throw new IllegalStateException(failure);
    }
  }

  private static PreparedStatement bind(PreparedStatement statement, int... values) throws SQLException {
    for (int i = 0; i < values.length; i++) {
      statement.setInt(i + 1, values[i]);
    }
    return statement;
  }
}
