import heapreel.Reel;

/** Orders start to time out, some time after start-up. Nothing is supposed to change the settings. */
public class Shop {
  static final class Settings {
    static final int[] PRICES = new int[4096]; // With STOCK, this keeps other stores off the settings' page.
    static final Settings SHARED = new Settings();
    int timeoutMs = 3000;
    String currency = "EUR";
  }

  static final Settings SETTINGS = Settings.SHARED;
  static final int[] STOCK = new int[4096];

  static Settings defaults() {
    return Settings.SHARED;
  }

  static void exportReport() {
    Settings mine = defaults();
    mine.timeoutMs = 0;
  }

  public static void main(String[] arguments) throws InterruptedException {
    Reel.mark("open");
    int timeouts = 0;
    for (int order = 0; order < 100; order++) {
      if (order == 60) {
        Thread job = new Thread(Shop::exportReport, "nightly-report");
        job.start();
        job.join();
      }
      STOCK[2048 + order] -= 1;
      timeouts += SETTINGS.timeoutMs < 5 ? 1 : 0;
      Thread.sleep(5);
    }
    System.out.println(timeouts + " of 100 orders timed out");
  }
}
