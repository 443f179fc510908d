import heapreel.Reel;
import java.lang.ref.WeakReference;

/** Small graphs whose dominators are plain to see. */
public class Dominated {
  static final class Fork {
    Arm left = new Arm();
    Arm right = new Arm();
  }

  static final class Arm { Object held; }

  static final class Shared {}

  static final class Chain { Chain next; }

  public static final class Guest { static final long[] TABLE = new long[100_000]; }

  static final class Host { Object guest; }

  static Fork fork = new Fork();
  static WeakReference<Object> weak;
  static Chain chain;
  static Host host = new Host();

  static void build() throws Exception {
    fork.left.held = fork.right.held = new Shared();
    weak = new WeakReference<>(fork.left.held);
    for (int count = 0; count < 200_000; count++) {
      Chain link = new Chain();
      link.next = chain;
      chain = link;
    }
    host.guest = ThrowawayLoader.instantiate("Dominated$Guest");
  }

  public static void main(String[] arguments) throws Exception {
    build();
    Reel.mark("built");
  }
}
