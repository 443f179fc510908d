package sun.misc;

/** What the probe uses of the JDK's class, which javac hides. Only compiled against. */
public final class Unsafe {
  public static native Unsafe getUnsafe();

  public native byte getByte(Object base, long offset);

  public native short getShort(Object base, long offset);

  public native int getInt(Object base, long offset);

  public native int getInt(long address);

  public native int getIntVolatile(Object base, long offset);

  public native long getLong(Object base, long offset);

  public native Object getObject(Object base, long offset);
}
