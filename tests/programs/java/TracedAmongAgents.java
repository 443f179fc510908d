/** Stores to a class that JaCoCo rewrites as it loads, before and after Mockito has rewritten it again. */
public class TracedAmongAgents {
  static final class Account {
    long balance;
    final int[] deposits = new int[2];

    void deposit(int number, int cents) {
      if (cents > 0) {
        balance += cents; // balance
      }
      deposits[number] = cents;
    }
  }

  static final Account ACCOUNT = new Account();

  public static void main(String[] arguments) throws Exception {
    ACCOUNT.deposit(0, 5);
    Account mock =
        (Account) Class.forName("org.mockito.Mockito").getMethod("mock", Class.class).invoke(null, Account.class);
    mock.deposit(0, 100);
    ACCOUNT.deposit(1, 7);
    System.out.println(ACCOUNT.balance + " " + mock.balance);
  }
}
