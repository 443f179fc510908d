import heapreel.Reel;

/** In each epoch the first store to a page is not the one that a user is looking for, or else is. */
public class Alibis {
  static final class Door {
    volatile boolean locked;
    int visits;
    int lastVisitor;
  }

  static Door checked;
  static Door checkedThenJammed;
  static Door jammed;
  static Door guarded;
  static Door signed;
  static Door inspected;

  static void check(Door door) {
    door.locked = true; // lock for a moment
    door.locked = false;
  }

  static void jam(Door door) {
    door.locked = true; // jam
  }

  static void visit(Door door) {
    synchronized (door) { // take the lock
      door.visits++;
    }
  }

  static void sign(Door door) {
    door.lastVisitor = 7; // sign
    door.visits++;
  }

  public static void agentmain(String options) {
    inspected.visits = 9; // inspect
  }

  public static void main(String[] arguments) throws Exception {
    checked = OwnPage.fresh(Door::new);
    checkedThenJammed = OwnPage.fresh(Door::new);
    jammed = OwnPage.fresh(Door::new);
    guarded = OwnPage.fresh(Door::new);
    signed = OwnPage.fresh(Door::new);
    inspected = OwnPage.fresh(Door::new);
    Reel.mark("built");

    check(checkedThenJammed);
    jam(checkedThenJammed);
    jam(jammed);
    visit(guarded);
    sign(signed);
    Reel.mark("visited");

    // The only store that gives `check` away comes later, and goes to another door.
    check(checked);
    Reel.mark("checked");
    System.out.println("ready");
    System.in.read();
    Reel.mark("inspected");
  }
}
