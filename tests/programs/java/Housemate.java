import heapreel.Reel;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Phaser;

/** A Puppet that also uses what it shares with the recorder: mappings, locks, descriptors and children. */
public class Housemate {
  static ServerSocket listener;
  static Socket client;
  static Socket served;
  static byte[] large;

  static native void handleChildSignal(boolean ignore);

  static native int childSignals();

  static native int reapAll();

  static native void startHoldingLocks();

  static native void stopHoldingLocks();

  static int listen(int port) throws Exception {
    listener = new ServerSocket(port, 1, InetAddress.getLoopbackAddress());
    client = new Socket(listener.getInetAddress(), listener.getLocalPort());
    served = listener.accept();
    return listener.getLocalPort();
  }

  static String scatter() {
    large = new byte[512 << 20];
    RawHeap.settle();
    Reel.mark("allocated");
    for (int index = 8192; index < large.length; index += 8192) {
      large[index] = 1;
    }
    return "scattered";
  }

  /** Returns once all of them have been alive together. */
  static int startThreads(int count) {
    Phaser all = new Phaser(count + 1);
    for (int index = 0; index < count; index++) {
      new Thread(all::arriveAndAwaitAdvance).start();
    }
    all.arriveAndAwaitAdvance();
    return count;
  }

  static int markUnderLocks(int count) {
    startHoldingLocks();
    for (int index = 0; index < count; index++) {
      Puppet.BUFFER[index]++;
      Reel.mark("locked");
    }
    stopHoldingLocks();
    return count;
  }

  /** Runs two JVMs and a shell side by side, and returns their exit statuses. */
  static List<Integer> spawn() throws Exception {
    String java = System.getProperty("java.home") + "/bin/java";
    String[] puppet = {java, "-Xmx32m", "-cp", System.getProperty("java.class.path"), "Puppet", "exit 3"};
    List<Process> children = new ArrayList<>();
    for (String[] command : new String[][] {puppet, puppet, {"sh", "-c", "ls / > /dev/null; exit 4"}}) {
      children.add(new ProcessBuilder(command).inheritIO().start());
    }
    List<Integer> statuses = new ArrayList<>();
    for (Process child : children) {
      statuses.add(child.waitFor());
    }
    return statuses;
  }

  static Object obey(String verb, String operand) throws Exception {
    switch (verb) {
      case "listen":
        return listen(Integer.parseInt(operand));
      case "hang-up":
        // With linger set, Socket.close does not also shut the connection down, which would hide a second holder.
        served.setSoLinger(true, 0);
        served.close();
        try {
          return client.getInputStream().read() < 0 ? "closed" : "open";
        } catch (java.net.SocketException reset) {
          return "closed";
        }
      case "scatter":
        return scatter();
      case "threads":
        return startThreads(Integer.parseInt(operand));
      case "mark-under-locks":
        return markUnderLocks(Integer.parseInt(operand));
      case "sigchld":
        handleChildSignal(operand.equals("ignore"));
        return "set";
      case "signals":
        return childSignals();
      case "reap":
        return reapAll();
      case "spawn":
        return spawn();
      default:
        return Puppet.obey(verb, operand);
    }
  }

  public static void main(String[] arguments) throws Exception {
    System.loadLibrary("test_scenarios");
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
    for (String command = input.readLine(); command != null; command = input.readLine()) {
      String[] words = (command + " ").split(" ", 2);
      System.out.println(obey(words[0], words[1].trim()));
    }
  }
}
