import heapreel.Reel;

/** Two threads take turns to store to two tills, across collections. Each value is its turn, or minus that. */
public class Tills {
  static class Till { int cash; }

  static final Till LEFT = new Till();
  static final Till RIGHT = new Till();
  static final Till UNWATCHED = new Till();
  static int turn;

  static void takeTurns() throws InterruptedException {
    LEFT.cash = ++turn; // pay in
    Thread clerk = new Thread(() -> {
      RIGHT.cash = -++turn; // pay out
    }, "clerk");
    clerk.start();
    clerk.join();
    LEFT.cash = ++turn; // pay in again
  }

  public static void main(String[] args) throws InterruptedException {
    Reel.mark("open");
    takeTurns();
    YoungCollection.run();
    takeTurns();
    Reel.mark("young");
    takeTurns();
    System.gc();
    takeTurns();
    UNWATCHED.cash = 100;
    Reel.mark("full");
  }
}
