import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.sql.SQLException;

/** Does all of H2Bank's work, on a fresh database, for each line of its input, and then repeats the line. */
public final class H2Phases {
  public static void main(String[] args) throws IOException, SQLException {
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
    for (String phase = input.readLine(); phase != null; phase = input.readLine()) {
      H2Bank.main(args);
      System.out.println(phase);
    }
  }
}
