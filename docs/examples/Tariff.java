import java.lang.reflect.Field;
import java.util.Arrays;

/** A few parcels ship for free, yet the rates are right whenever anyone looks. */
public class Tariff {
  static final int[] CENTS_BY_ZONE = {490, 690, 990, 1490};
  static int discountPercent = 0;

  static int price(int zone) {
    return CENTS_BY_ZONE[zone] * (100 - discountPercent) / 100;
  }

  static void reloadRates(Runnable meanwhile) {
    int[] fresh = CENTS_BY_ZONE.clone();
    Arrays.fill(CENTS_BY_ZONE, 0);
    meanwhile.run();
    System.arraycopy(fresh, 0, CENTS_BY_ZONE, 0, fresh.length);
  }

  static void preview(String setting, int value, Runnable meanwhile) throws ReflectiveOperationException {
    Field field = Tariff.class.getDeclaredField(setting);
    int usual = field.getInt(null);
    field.setInt(null, value);
    meanwhile.run();
    field.setInt(null, usual);
  }

  public static void main(String[] arguments) throws ReflectiveOperationException {
    int[] free = {0};
    Runnable ship = () -> free[0] += price(2) == 0 ? 1 : 0;
    for (int parcel = 0; parcel < 1000; parcel++) {
      if (parcel == 400) {
        reloadRates(ship);
      } else if (parcel == 700) {
        preview("discountPercent", 100, ship);
      } else {
        ship.run();
      }
    }
    System.out.println(free[0] + " of 1000 parcels shipped for free");
  }
}
