import org.mozilla.javascript.Context;
import org.mozilla.javascript.Scriptable;

/** Rhino runs a script that makes up texts, indexes their words and passes the index through JSON. */
public final class RhinoWords {
  private static final int TEXTS = 150;
  private static final String SCRIPT = "var seed = 1, kept = [];"
      + "function next(limit) { seed = seed * 16807 % 2147483647; return seed % limit; }"
      + "function index() {"
      + "  var words = [], places = {};"
      + "  for (var i = 0; i < 30000; i++) words.push('w' + next(5000).toString(36));"
      + "  words.join(' ').split(/\\s+/).forEach(function (word, place) {"
      + "    (places[word] = places[word] || []).push(place);"
      + "  });"
      + "  var ranked = Object.keys(places).sort().map(function (word) { return {word: word, at: places[word]}; });"
      + "  var text = JSON.stringify(ranked);"
      + "  if (kept.push(JSON.parse(text)) > 10) kept.shift();"
      + "  return text.length;"
      + "}";

  public static void main(String[] args) {
    Context context = Context.enter();
    Scriptable scope = context.initStandardObjects();
    context.evaluateString(scope, SCRIPT, "words.js", 1, null);
    Checksum checksum = new Checksum();
    for (int text = 0; text < Size.of(TEXTS); text++) {
      checksum.add((long) Context.toNumber(context.evaluateString(scope, "index()", "call.js", 1, null)));
    }
    checksum.print();
  }
}
