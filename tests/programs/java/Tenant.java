import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Paths;

/** Reports on its surroundings, and keeps a note for heapreel to find. It needs only java.base. */
public class Tenant {
  static String note;

  static String obey(String verb, String operand) throws Exception {
    switch (verb) {
      case "note":
        note = operand;
        return "noted";
      case "create":
        try {
          return "created " + new File(operand).createNewFile();
        } catch (IOException refusal) {
          return refusal.getMessage();
        }
      case "size":
        return "" + Files.size(Paths.get(operand));
      case "run":
        Process child = new ProcessBuilder(operand.split(" ")).redirectErrorStream(true).start();
        String line = new BufferedReader(new InputStreamReader(child.getInputStream(), "UTF-8")).readLine();
        child.waitFor();
        return line;
      case "property":
        return System.getProperty(operand);
      default:
        throw new IllegalArgumentException(verb);
    }
  }

  public static void main(String[] arguments) throws Exception {
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
    for (String command = input.readLine(); command != null; command = input.readLine()) {
      String[] words = command.split(" ", 2);
      System.out.println(obey(words[0], words[1]));
    }
  }
}
