import heapreel.Reel;
import java.math.*;
import java.time.*;
import java.util.*;
import java.util.concurrent.atomic.*;
import java.util.stream.IntStream;

/**
 * Holds values of every kind at the mark "made", some drawn from the seed in its argument, and prints a line for each.
 */
public final class PlainValues {
  static final List<Object> ALL = new ArrayList<>();

  public static void main(String[] arguments) throws Exception {
    Random random = new Random(Long.parseLong(arguments[0]));
    LongAdder adder = new LongAdder();
    DoubleAdder halves = new DoubleAdder();
    IntStream.range(0, 200_001).parallel().forEach(index -> {
      adder.add(index - 7);
      halves.add(0.5);
    });
    StringBuilder shortened = new StringBuilder("日本 and more");
    shortened.setLength(2);
    Collections.addAll(ALL, adder, halves, new AtomicBoolean(true), new AtomicBoolean(), new AtomicInteger(-3),
        new AtomicLong(Long.MIN_VALUE), new AtomicReference<>("held"), new AtomicReference<>(), shortened,
        new StringBuilder(), new StringBuffer("café"), BigInteger.ZERO, BigDecimal.ZERO, new BigDecimal("0.000"),
        new BigDecimal("0E+3"), new BigDecimal("0E-8"), new BigDecimal("0.000001"), new BigDecimal("0.0000001"),
        BigDecimal.valueOf(Long.MIN_VALUE, 2), BigDecimal.valueOf(1, Integer.MIN_VALUE), BigInteger.TEN.pow(900),
        Instant.MIN, Instant.MAX, Instant.EPOCH, LocalDate.MIN, LocalDateTime.MAX, LocalTime.MIDNIGHT, Duration.ZERO,
        Duration.ofSeconds(Long.MIN_VALUE), Duration.ofMillis(-500), Duration.ofMillis(-59_500),
        Duration.ofMillis(-60_500), Duration.ofMillis(-3_599_999), Duration.ofHours(2), Period.ZERO, ZoneOffset.UTC,
        new Date(Long.MIN_VALUE), new Date(-1));
    for (int year : new int[] {-10001, -10000, -9999, -1000, -999, -1, 0, 999, 9999, 10000, 20000}) {
      LocalDateTime start = LocalDateTime.of(year, 1, 1, 0, 0);
      Collections.addAll(ALL, start, start.toInstant(ZoneOffset.UTC), Year.of(year), YearMonth.of(year, 2));
    }
    for (int round = 0; round < 60; round++) {
      addDrawn(random);
    }
    Reel.mark("made");
    java.io.PrintStream out = new java.io.PrintStream(System.out, true, "UTF-8");
    for (Object each : ALL) {
      out.println(each instanceof Date ? ((Date) each).toInstant() : each);
    }
  }

  private static void addDrawn(Random random) {
    BigInteger whole = new BigInteger(random.nextInt(200), random).multiply(BigInteger.valueOf(random.nextInt(3) - 1));
    int nanos = random.nextInt(1000) * new int[] {0, 1, 1000, 1_000_000}[random.nextInt(4)];
    long seconds = (random.nextLong() >> 16 + random.nextInt(48)) * (random.nextBoolean() ? 60 : 1);
    Instant instant = Instant.ofEpochSecond(seconds, nanos);
    ZoneId zone = ZoneId.of(new String[] {"Z", "UTC", "+05:30", "-01:02:03", "Europe/Paris"}[random.nextInt(5)]);
    ZonedDateTime zoned = instant.atZone(zone);
    Collections.addAll(ALL, whole, new BigDecimal(whole, random.nextInt(80) - 10),
        BigDecimal.valueOf(random.nextInt(), random.nextInt(24) - 4), new UUID(random.nextLong(), seconds), instant,
        new Date(seconds), Duration.ofSeconds(seconds, nanos), zone, zoned, zoned.toOffsetDateTime(),
        zoned.toOffsetDateTime().toOffsetTime(), zoned.toLocalDateTime(), zoned.toLocalDate(), zoned.toLocalTime(),
        MonthDay.from(zoned), Period.of(random.nextInt(3) - 1, random.nextInt(3) - 1, random.nextInt(3) - 1));
  }
}
