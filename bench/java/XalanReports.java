import java.io.StringReader;
import java.io.StringWriter;
import java.util.SplittableRandom;
import javax.xml.transform.Templates;
import javax.xml.transform.TransformerException;
import javax.xml.transform.stream.StreamResult;
import javax.xml.transform.stream.StreamSource;
import org.apache.xalan.processor.TransformerFactoryImpl;

/** Xalan groups and sorts lists of orders into reports. */
public final class XalanReports {
  private static final int REPORTS = 150;
  private static final int ORDERS = 5_000;
  private static final String STYLE = "<xsl:stylesheet version='1.0' xmlns:xsl='http://www.w3.org/1999/XSL/Transform'>"
      + "<xsl:key name='by-customer' match='order' use='@customer'/>"
      + "<xsl:template match='/'><report>"
      + "<xsl:for-each select=\"//order[generate-id() = generate-id(key('by-customer', @customer)[1])]\">"
      + "<xsl:sort select='@customer'/>"
      + "<customer name='{@customer}' total=\"{sum(key('by-customer', @customer)/price)}\">"
      + "<xsl:for-each select=\"key('by-customer', @customer)\">"
      + "<xsl:sort select='price' data-type='number'/>"
      + "<line><xsl:value-of select=\"concat(item, ': ', format-number(price, '#,##0.00'))\"/></line>"
      + "</xsl:for-each></customer></xsl:for-each></report></xsl:template></xsl:stylesheet>";

  private static String orders(SplittableRandom random) {
    StringBuilder xml = new StringBuilder("<orders>");
    for (int order = 0; order < ORDERS; order++) {
      xml.append("<order customer='c").append(random.nextInt(ORDERS / 10));
      xml.append("'><item>item ").append(random.nextInt(1000));
      xml.append("</item><price>").append(random.nextInt(100_000)).append("</price></order>");
    }
    return xml.append("</orders>").toString();
  }

  public static void main(String[] args) throws TransformerException {
    Templates style = new TransformerFactoryImpl().newTemplates(new StreamSource(new StringReader(STYLE)));
    SplittableRandom random = new SplittableRandom(1);
    Checksum checksum = new Checksum();
    for (int report = 0; report < Size.of(REPORTS); report++) {
      StringWriter out = new StringWriter();
      style.newTransformer().transform(new StreamSource(new StringReader(orders(random))), new StreamResult(out));
      checksum.add(out.toString().hashCode());
    }
    checksum.print();
  }
}
