import java.util.*;
import org.junit.*;
import org.junit.runner.RunWith;
import org.junit.runners.Parameterized;

/** A suite of small tests, beside 256 MiB of static state that each of them changes and puts back. */
@RunWith(Parameterized.class)
public class ManyTests {
  static final class Row {
    long[] cells = new long[10];
    Row next;
  }

  static final Row[] ROWS = new Row[(256 << 20) / 124];
  static final Map<Integer, String> NAMES = new HashMap<>();

  @Parameterized.Parameter public int number;

  @Parameterized.Parameters
  public static List<Integer> numbers() {
    List<Integer> numbers = new ArrayList<>();
    while (numbers.size() < Integer.getInteger("tests")) numbers.add(numbers.size());
    return numbers;
  }

  @BeforeClass
  public static void fill() {
    for (int index = 0; index < ROWS.length; index++) ROWS[index] = new Row();
  }

  @Test
  public void borrows() {
    Row row = ROWS[(int) (number * 7919L % ROWS.length)];
    row.cells[3]++;
    NAMES.put(number, String.format("row %d", number));
    Assert.assertEquals("row " + number, NAMES.remove(number));
    row.cells[3]--;
  }
}
