"""Seeded Java programs in which each stored value tells which line stored it, and which line called that one."""

import random
from collections.abc import Callable
from typing import NamedTuple

CLASS = "Stores"
ARRAY_PART = 12  # The elements that are stored to.

# Each is the Java type and the field's name. All are in Cell, but for the static one.
NUMBER_FIELDS = [("int", "i0"), ("int", "i1"), ("int", "i2"), ("long", "j0"), ("long", "j1"), ("volatile int", "v0")]
TAG_FIELDS = [("Tag", "r0"), ("volatile Tag", "r1")]
ARRAYS = [("int", "ints"), ("long", "longs"), ("Tag", "tags")]

WATCHES = [
    *(f"{CLASS}.WATCHED.{name}" for _, name in NUMBER_FIELDS + TAG_FIELDS),
    *(f"{CLASS}.WATCHED.{name}[0..{ARRAY_PART - 1}]" for _, name in ARRAYS),
    f"{CLASS}.Shared.number",
]


class Origin(NamedTuple):
    line: int
    caller_line: int  # 0 where the value does not tell.


def origin_of_number(value: int) -> Origin:
    return Origin(value % 1000, value // 1000 % 1000)


def origin_of_tag(type_name: str) -> Origin:
    return Origin(int(type_name.removeprefix(f"{CLASS}$Tag")), 0)


HEAD = """\
public class Stores {
  static class Tag { final int serial; Tag(int serial) { this.serial = serial; } }
  static final class Shared { static int number; }
  interface Action { void run(int from); }
  static final class Cell {
    // Long enough to put the fields and each array on pages of their own.
%s
    boolean shares;
  }
  static final Cell[] CELLS = new Cell[400];
  static final Cell PRACTICE = new Cell(), SHARING = new Cell(), SPACER = new Cell(), WATCHED = new Cell();
"""

# Each call gets a serial number in its millions, and bits that choose among its branches.
TAIL = """\
  static void step(Cell c, int serial, long noise) { any(c, serial % 2000 * 1000000, (int) (noise >>> 33)); }
  static long next(long noise) { return noise * 6364136223846793005L + 1442695040888963407L; }
  public static void main(String[] arguments) throws Exception {
    int practices = Integer.parseInt(arguments[0]), rounds = Integer.parseInt(arguments[1]), serial = 0;
    long noise = 1;
    for (int index = 0; index < CELLS.length; index++) CELLS[index] = new Cell();
    SHARING.shares = WATCHED.shares = true;
    for (int count = 0; count < practices; count++)
      step(count % 256 == 0 ? SHARING : PRACTICE, count, noise = next(noise));
    System.gc();
    if (Boolean.getBoolean("attach")) { System.out.println("warm"); System.in.read(); }
    for (int round = 0; round < rounds; round++) {
      heapreel.Reel.mark("round");
      for (Cell cell : CELLS) step(cell, ++serial, noise = next(noise));
      for (int count = 0; count < 100; count++) step(WATCHED, ++serial, noise = next(noise));
    }
    heapreel.Reel.mark("end");
  }
"""


class Generator:
    """Every method takes a cell `c`, a serial number `s`, bits `k`, and in `from` its caller's line in thousands."""

    PARAMETERS = "Cell c, int s, int k, int from"

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        fields = [f"    {kind} {name};" for kind, name in NUMBER_FIELDS + TAG_FIELDS]
        fields += [f"    final {kind}[] {name} = new {kind}[1100];" for kind, name in ARRAYS]
        self.lines = (HEAD % "\n".join(fields)).splitlines()
        self.tag_lines: list[int] = []
        self.callees: list[str] = []  # Each lacks only its arguments.

    @property
    def line(self) -> int:
        """The number of the line that is added next."""
        return len(self.lines) + 1

    def add(self, text: str) -> None:
        self.lines.append(text)

    def bits(self, mask: int) -> str:
        return f"(k >> {self.random.randrange(24)} & {mask})"

    def place(self, index: str | None = None) -> tuple[str, bool]:
        """Something to store to, and whether it takes a tag."""
        if index is None and self.random.random() < 0.65:
            kind, name = self.random.choice(NUMBER_FIELDS + TAG_FIELDS)
            return f"c.{name}", kind.endswith("Tag")
        kind, name = self.random.choice(ARRAYS)
        index = index or self.random.choice([str(self.random.randrange(ARRAY_PART)), self.bits(7)])
        return f"c.{name}[{index}]", kind == "Tag"

    def store(self, place: tuple[str, bool] | None = None, caller: str = "from") -> None:
        target, takes_tag = place or self.place()
        if takes_tag:
            self.tag_lines.append(self.line)
            self.add(f"{target} = new Tag{self.line}(s);")
        elif self.random.random() < 0.15:
            self.add(f"{target} = {self.line};")
        else:
            self.add(f"{target} = s + {caller} + {self.line};")

    def stores_in_a_row(self) -> None:
        kind, name = self.random.choice(ARRAYS)
        first, same = self.random.randrange(4), self.place()
        row = self.random.choice(["elements", "fields", "one place"])
        for offset in range(2 if row == "one place" else self.random.randint(2, 4)):
            element = (f"c.{name}[{first + offset}]", kind == "Tag")
            self.store(element if row == "elements" else same if row == "one place" else None)

    def branches_that_merge(self) -> None:
        same = self.place() if self.random.random() < 0.7 else None
        if self.random.random() < 0.5:
            self.add(f"if ({self.bits(1)} == 0) {{")
            self.store(same)
            self.add("} else {")
            self.store(same)
            self.add("}")
            return
        self.add(f"switch ({self.bits(3)}) {{")
        for case in range(self.random.randint(2, 3)):
            self.add(f"case {case}:")
            self.store(same)
            self.add("break;")
        self.add("}")

    def loop(self) -> None:
        limit = self.random.choice(["4", str(ARRAY_PART), f"4 + {self.bits(7)}"])
        self.add(f"for (int i = 0, n = {limit}; i < n; i++) {{")
        self.store(self.place("i"))
        if self.random.random() < 0.5:
            self.store()
        self.add("}")

    def call(self) -> None:
        if not self.callees:
            return self.store()
        self.add(f"{self.random.choice(self.callees)}(c, s, k, {self.line * 1000});")

    def lambda_call(self) -> None:
        name = f"action{self.line}"
        # The lambda's own caller is a class of the VM's making, which has no lines.
        self.add(f"Action {name} = unused -> {{")
        self.store(caller="0")
        self.add("};")
        self.add(f"{name}.run(0);")

    def static_store(self) -> None:
        self.add("if (c.shares)")
        self.store(("Shared.number", False))

    def body(self, statements: int, calls: bool) -> None:
        kinds: list[Callable[[], None]] = [self.store, self.stores_in_a_row, self.branches_that_merge, self.loop]
        kinds += [self.call, self.call, self.lambda_call, self.static_store] if calls else [self.store]
        for _ in range(statements):
            self.random.choice(kinds)()

    def program(self) -> str:
        for number in range(4):
            self.add(f"static void callee{number}({self.PARAMETERS}) {{")
            self.body(1, calls=number > 1)
            self.add("}")
            self.callees.append(f"callee{number}")
        for number in range(2):
            self.add(f"static final class Maker{number} {{ Maker{number}({self.PARAMETERS}) {{")
            self.body(1, calls=False)
            self.add("} }")
            self.callees.append(f"new Maker{number}")
        methods = 12
        for number in range(methods):
            self.add(f"static void method{number}({self.PARAMETERS}) {{")
            self.body(self.random.randint(1, 3), calls=True)
            self.add("}")
        self.add(f"static void any(Cell c, int s, int k) {{ switch ((k >>> 20) % {methods}) {{")
        for number in range(methods):
            self.add(f"case {number}: method{number}(c, s, k, {self.line * 1000}); break;")
        self.add("} }")
        tags = [f"static class Tag{n} extends Tag {{ Tag{n}(int s) {{ super(s); }} }}" for n in self.tag_lines]
        return "\n".join([*self.lines, TAIL, *tags, "}\n"])


def generate(seed: int) -> str:
    return Generator(seed).program()
