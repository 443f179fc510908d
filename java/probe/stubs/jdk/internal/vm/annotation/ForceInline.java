package jdk.internal.vm.annotation;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

/** Stands for the JDK's annotation, which javac hides. Only compiled against. */
@Retention(RetentionPolicy.RUNTIME)
public @interface ForceInline {}
