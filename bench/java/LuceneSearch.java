import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import org.apache.lucene.analysis.Analyzer;
import org.apache.lucene.analysis.standard.StandardAnalyzer;
import org.apache.lucene.document.Document;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.StringField;
import org.apache.lucene.document.TextField;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.search.BooleanClause;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.Query;
import org.apache.lucene.search.ScoreDoc;
import org.apache.lucene.store.Directory;
import org.apache.lucene.store.FSDirectory;
import org.apache.lucene.util.QueryBuilder;

/** Indexes source trees with Lucene's defaults, then searches them for phrases and words of their own. */
public final class LuceneSearch {
  private static final int QUERIES = Size.of(6_000);

  /** Arguments: a folder for the index, then the source trees. */
  public static void main(String[] args) throws IOException {
    List<Path> files = new ArrayList<>();
    for (String root : Arrays.asList(args).subList(1, args.length)) {
      files.addAll(SourceTree.files(Paths.get(root), ".java"));
    }
    Checksum checksum = new Checksum();
    try (Analyzer analyzer = new StandardAnalyzer(); Directory directory = FSDirectory.open(Paths.get(args[0]))) {
      List<String> samples = index(Size.of(files), directory, analyzer);
      try (DirectoryReader reader = DirectoryReader.open(directory)) {
        checksum.add(reader.getSumTotalTermFreq("text"));
        search(new IndexSearcher(reader), new QueryBuilder(analyzer), samples, checksum);
      }
    }
    checksum.print();
  }

  /** Returns a few words of each file. */
  private static List<String> index(List<Path> files, Directory directory, Analyzer analyzer) throws IOException {
    SplittableRandom random = new SplittableRandom(1);
    List<String> samples = new ArrayList<>();
    try (IndexWriter writer = new IndexWriter(directory, new IndexWriterConfig(analyzer))) {
      for (Path file : files) {
        String text = new String(Files.readAllBytes(file), StandardCharsets.UTF_8);
        Document document = new Document();
        document.add(new StringField("path", file.toString(), Field.Store.YES));
        document.add(new TextField("text", text, Field.Store.NO));
        writer.addDocument(document);
        int start = text.indexOf(' ', random.nextInt(text.length())) + 1;
        samples.add(text.substring(start, Math.min(text.length(), start + 30)));
      }
    }
    return samples;
  }

  private static void search(IndexSearcher searcher, QueryBuilder builder, List<String> samples, Checksum checksum)
      throws IOException {
    SplittableRandom random = new SplittableRandom(2);
    for (int number = 0; number < QUERIES; number++) {
      String words = samples.get(random.nextInt(samples.size()));
      BooleanClause.Occur occur = number % 3 == 1 ? BooleanClause.Occur.MUST : BooleanClause.Occur.SHOULD;
      Query query =
          number % 3 == 0 ? builder.createPhraseQuery("text", words) : builder.createBooleanQuery("text", words, occur);
      if (query == null) {
        continue;
      }
      // Ties in score depend on how background merges fell, so only counts go in the checksum.
      for (ScoreDoc hit : searcher.search(query, 10).scoreDocs) {
        checksum.add(searcher.doc(hit.doc).getFields().size());
      }
      checksum.add(searcher.count(query));
    }
  }
}
