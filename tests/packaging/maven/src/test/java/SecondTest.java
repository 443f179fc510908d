import org.junit.Assert;
import org.junit.Test;

public class SecondTest {
  @Test
  public void failsIfAsked() {
    Fork.enter("second");
    Assert.assertFalse("asked to fail", Boolean.getBoolean("fail"));
  }
}
