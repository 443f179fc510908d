import org.junit.Assert;
import org.junit.Test;

public class FirstTest {
  @Test
  public void hasItsOwnJvm() {
    Assert.assertNull(Fork.test);
    Fork.enter("first");
  }
}
