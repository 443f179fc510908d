import heapreel.Reel;
import java.io.BufferedReader;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.List;

/** Takes all descriptors, or those of others. Obeys one command a line, and answers with how many it has obeyed. */
public class Squatter {
  static final List<FileInputStream> TAKEN = new ArrayList<>();
  static int obeyed;

  /** Only the stack of main holds one. */
  static final class Local {}

  /** Closes the recorder's descriptors, or puts others in their place. Returns how many. */
  static native int evict(boolean reuse);

  static void exhaust() {
    try {
      while (true) {
        TAKEN.add(new FileInputStream("/dev/null"));
      }
    } catch (IOException full) {
      return;
    }
  }

  static void obey(String command) throws IOException {
    if (command.equals("exhaust")) {
      exhaust();
    } else if (command.equals("release")) {
      for (FileInputStream file : TAKEN) {
        file.close();
      }
    } else if (command.startsWith("mark ")) {
      Reel.mark(command.substring(5));
    } else if (evict(command.equals("replace")) == 0) {
      throw new IllegalStateException("the recorder has no descriptor");
    }
  }

  public static void main(String[] arguments) throws Exception {
    System.loadLibrary("test_squatter");
    Class.forName("heapreel.Reel");
    Local local = new Local();
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
    for (String command = input.readLine(); command != null; command = input.readLine()) {
      obey(command);
      System.out.println(++obeyed);
    }
    local.hashCode();
  }
}
